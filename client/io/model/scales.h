#ifndef LOCALMASS_CLIENT_IO_MODEL_SCALES_H_
#define LOCALMASS_CLIENT_IO_MODEL_SCALES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/v1/measure.pb.h"

// The sizes that a regression's data suggest, for what the user leaves unsaid.
namespace localmass::io {

// The standard deviation of the least-squares residuals.
struct Residuals {
  double scale = 0;
  int64_t freedom = 0;  // n - rank, which is at least 1.
};

absl::StatusOr<Residuals> ResidualsOf(const v1::Regression& regression);

// For each coefficient, the size at which it would matter: one standard
// deviation of its column then moves the linear predictor by 1, or by the
// standard deviation of a Gaussian response.
std::vector<double> CoefficientScales(const v1::Regression& regression);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_SCALES_H_
