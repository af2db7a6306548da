#ifndef CORE_PREPARE_GAUSSIAN_FORM_H_
#define CORE_PREPARE_GAUSSIAN_FORM_H_

#include <Eigen/Core>

#include "absl/status/statusor.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// A Gaussian, or a product of Gaussians and atoms, as one mean and one set of
// principal axes.
struct GaussianForm {
  Eigen::VectorXd mean;
  // With no basis, one for each coordinate, and 0 where it is fixed. Otherwise
  // positive, and one for each of the basis's columns.
  Eigen::VectorXd scales;
  Eigen::MatrixXd basis;
  double relative_error = 0;
};

int64_t RankOf(const Measure& gaussian);

// Whether its principal axes are the coordinates' own.
bool IsAligned(const Measure& gaussian);

// Only an aligned Gaussian can go without its basis.
absl::StatusOr<GaussianForm> FormOf(const Measure& gaussian, bool with_basis);

}  // namespace localmass::core

#endif  // CORE_PREPARE_GAUSSIAN_FORM_H_
