#ifndef CORE_NUMERICS_PRINCIPAL_AXES_H_
#define CORE_NUMERICS_PRINCIPAL_AXES_H_

#include <Eigen/Core>

#include "absl/status/statusor.h"
#include "core/exec/work.h"

namespace localmass::core {

// factor = basis * diag(scales) * rotation', without its null directions.
struct PrincipalAxes {
  Eigen::MatrixXd basis;      // Orthonormal columns.
  Eigen::VectorXd scales;     // Positive.
  Eigen::MatrixXd rotation;   // Set by AxesOfFullRankFactor alone.
  double relative_error = 0;  // Of each scale, the smallest too.
  // Whether a negative eigenvalue was beyond the rounding of doubles.
  bool was_indefinite = false;
};

// An eigensolver gets small eigenvalues right only relative to the largest. A
// small ball's mass depends on each in proportion, so these functions keep the
// digits of the small ones wherever coordinates merely differ in their units,
// and decide the rank in a way that does not depend on those units.

// The axes of any square root of a symmetric matrix, whose correlations may
// each have been rounded by up to `rounding`.
absl::StatusOr<PrincipalAxes> AxesOfSymmetric(const Eigen::MatrixXd& matrix,
                                              Work& work, double rounding = 0);

absl::StatusOr<PrincipalAxes> AxesOfFactor(const Eigen::MatrixXd& factor,
                                           Work& work);

// For a factor whose columns are known to be independent.
absl::StatusOr<PrincipalAxes> AxesOfFullRankFactor(
    const Eigen::MatrixXd& factor, Work& work);

// The evaluations that a dense product of these sides stands for.
inline double CostOfProduct(Eigen::Index rows, Eigen::Index inner,
                            Eigen::Index columns) {
  return static_cast<double>(rows) * static_cast<double>(inner) *
         static_cast<double>(columns) / 200;
}

// a * b, in slices between which the work can be stopped or shared.
absl::StatusOr<Eigen::MatrixXd> Multiply(const Eigen::MatrixXd& a,
                                         const Eigen::MatrixXd& b, Work& work);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_PRINCIPAL_AXES_H_
