#include "core/numerics/decompositions.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>

namespace localmass::core {

using Eigen::MatrixXd;

Eigensystem EigensystemOf(const MatrixXd& symmetric) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors(),
          solver.info() == Eigen::Success};
}

std::optional<MatrixXd> CholeskyFactor(const MatrixXd& matrix) {
  const Eigen::LLT<MatrixXd> cholesky(matrix);
  if (cholesky.info() != Eigen::Success) return std::nullopt;
  return cholesky.matrixL().toDenseMatrix();
}

MatrixXd TriangularFactor(const MatrixXd& matrix) {
  return Eigen::HouseholderQR<MatrixXd>(matrix)
      .matrixQR()
      .topRows(matrix.cols())
      .triangularView<Eigen::Upper>();
}

MatrixXd SolveLowerTriangular(const MatrixXd& matrix, const MatrixXd& right) {
  return matrix.triangularView<Eigen::Lower>().solve(right);
}

MatrixXd Solve(const MatrixXd& matrix, const MatrixXd& right) {
  return matrix.partialPivLu().solve(right);
}

MatrixXd MatrixProduct(const Eigen::Ref<const MatrixXd>& a,
                       const Eigen::Ref<const MatrixXd>& b) {
  return a * b;
}

}  // namespace localmass::core
