#include "core/numerics/decompositions.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <utility>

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

ThinQr ThinQrOf(const MatrixXd& matrix) {
  const Eigen::Index rows = matrix.rows();
  const Eigen::Index columns = matrix.cols();
  const Eigen::Index blocks = rows / std::max<Eigen::Index>(96, 4 * columns);
  if (blocks < 2) {
    const Eigen::HouseholderQR<MatrixXd> qr(matrix);
    const Eigen::Index side = std::min(rows, columns);
    MatrixXd q = MatrixXd::Identity(rows, side);
    q.applyOnTheLeft(qr.householderQ());
    return {q, qr.matrixQR().topRows(side).triangularView<Eigen::Upper>()};
  }
  // Block by block, the sums stay short and accurate, and the rows in the
  // cache.
  const auto block_of = [&](auto& whole, Eigen::Index b) {
    const Eigen::Index first = b * rows / blocks;
    return whole.middleRows(first, (b + 1) * rows / blocks - first);
  };
  MatrixXd q(rows, columns);
  MatrixXd stacked(blocks * columns, columns);
  for (Eigen::Index b = 0; b < blocks; ++b) {
    const ThinQr part = ThinQrOf(block_of(matrix, b));
    block_of(q, b) = part.q;
    stacked.middleRows(b * columns, columns) = part.r;
  }
  ThinQr top = ThinQrOf(stacked);
  for (Eigen::Index b = 0; b < blocks; ++b) {
    block_of(q, b) =
        MatrixProduct(block_of(q, b), top.q.middleRows(b * columns, columns));
  }
  return {std::move(q), std::move(top.r)};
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
