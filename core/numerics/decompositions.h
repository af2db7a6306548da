#ifndef CORE_NUMERICS_DECOMPOSITIONS_H_
#define CORE_NUMERICS_DECOMPOSITIONS_H_

#include <Eigen/Core>
#include <optional>

// Eigen's decompositions and its matrix product take 5 to 30 seconds to compile
// in each file that uses one. They are compiled once, behind these functions.

namespace localmass::core {

using RowMajorMatrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Eigensystem {
  Eigen::VectorXd values;  // Rising.
  Eigen::MatrixXd vectors;
  bool converged = false;
};

// Reads the lower triangle.
Eigensystem EigensystemOf(const Eigen::MatrixXd& symmetric);

// L with L L' = matrix. Absent unless the matrix is positive definite.
std::optional<Eigen::MatrixXd> CholeskyFactor(const Eigen::MatrixXd& matrix);

// The square R of a QR decomposition, for at least as many rows as columns.
Eigen::MatrixXd TriangularFactor(const Eigen::MatrixXd& matrix);

// With as many columns of Q as the matrix's shorter side.
struct ThinQr {
  Eigen::MatrixXd q;
  Eigen::MatrixXd r;
};
ThinQr ThinQrOf(const Eigen::MatrixXd& matrix);

// Each gives X with matrix X = right.
Eigen::MatrixXd SolveLowerTriangular(const Eigen::MatrixXd& matrix,
                                     const Eigen::MatrixXd& right);
Eigen::MatrixXd Solve(const Eigen::MatrixXd& matrix,
                      const Eigen::MatrixXd& right);

Eigen::MatrixXd MatrixProduct(const Eigen::Ref<const Eigen::MatrixXd>& a,
                              const Eigen::Ref<const Eigen::MatrixXd>& b);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_DECOMPOSITIONS_H_
