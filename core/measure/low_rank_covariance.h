// A diagonal matrix plus one of low rank, and the form that methods work in.
#ifndef CORE_MEASURE_LOW_RANK_COVARIANCE_H_
#define CORE_MEASURE_LOW_RANK_COVARIANCE_H_

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"

namespace localmass::core {

// diag(diagonal) + P P' - N N', where the factor's columns are P's and then
// N's.
struct SignedLowRank {
  Eigen::Index negative() const { return factor.cols() - positive; }
  // The whole matrix's diagonal.
  Eigen::VectorXd Diagonal() const;
  // The whole matrix, in quadratic memory.
  Eigen::MatrixXd Dense() const;
  SignedLowRank Rows(const std::vector<Eigen::Index>& rows) const;
  // Of the numbers, whatever their errors.
  bool operator==(const SignedLowRank& other) const;

  Eigen::VectorXd diagonal;
  Eigen::MatrixXd factor;
  Eigen::Index positive = 0;
  // What the factor's error can do, relative to diag(diagonal) + P P'.
  double rounding = 0;
  // A further error, relative to the whole matrix.
  double relative_error = 0;
};

// Woodbury's identity divides by the diagonal. Where at most as many entries as
// the factor has columns are tiny beside their rows of it, this raises them,
// and takes the difference off again with negative columns.
void RaiseTinyDiagonal(SignedLowRank& matrix);

// A covariance as its entries, and as a positive definite matrix with a
// positive diagonal. That one's coordinates are the `kept` ones and then the
// `flat_axes`.
struct LowRankCovariance {
  int64_t rank() const { return regular.diagonal.size() - null_axes.cols(); }

  SignedLowRank entries;

  std::vector<Eigen::Index> kept;
  // Coordinates that do not vary.
  std::vector<Eigen::Index> fixed;
  // Coordinates that only the factor moves, where it cannot move them freely,
  // and orthonormal columns that span their moves.
  std::vector<Eigen::Index> flat;
  Eigen::MatrixXd flat_axes;

  // Its factor's rows are divided by the roots of its diagonal.
  SignedLowRank regular;
  // Orthonormal directions in which the negative columns leave no variance.
  // `regular` gives each of them `null_variance` instead.
  Eigen::MatrixXd null_axes;
  double null_variance = 0;

  double trace = 0;
  // At most the least standard deviation within the support.
  double finest_scale = 0;
  // The least share of a direction's variance that the negative columns leave.
  double least_share = 1;
  // The share by which they took more than all of it, beyond rounding.
  double excess = 0;
  double relative_error = 0;  // Of the variance in any direction.
};

// Refuses a matrix that is not positive semi-definite to single precision.
absl::StatusOr<LowRankCovariance> PrepareLowRank(SignedLowRank entries,
                                                 Work& work);

// The relative rounding error of a sum by halves over so many rows.
double RoundoffOfRows(Eigen::Index rows);

}  // namespace localmass::core

#endif  // CORE_MEASURE_LOW_RANK_COVARIANCE_H_
