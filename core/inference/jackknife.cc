#include "core/inference/jackknife.h"

#include <cmath>
#include <numeric>

#include "core/numerics/log_math.h"

namespace localmass::core {

double Jackknife::Error() const {
  const double mean =
      std::accumulate(values.begin(), values.end() - 1, 0.0) / kReplicates;
  double squares = 0;
  for (int r = 0; r < kReplicates; ++r) squares += Square(values[r] - mean);
  // Sampling stops when the replicates happen to agree. Without this, intervals
  // would hold the truth some 93% of the time.
  constexpr double kForStopping = 1.2;
  const double error =
      kForStopping * kStudentQuantile *
          std::sqrt(squares * (kReplicates - 1) / kReplicates) +
      256 * kEpsilon * std::abs(value());
  return std::isnan(error) ? kInfinity : error;
}

Estimate Jackknife::ToEstimate(double divisor) const {
  const double error = std::isinf(value()) ? 0 : Error();
  return {value() / divisor, (value() - error) / divisor,
          (value() + error) / divisor};
}

}  // namespace localmass::core
