#include "core/mass/quantile.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"

namespace localmass::core {
namespace {

// The double that is `rank` doubles above 0, or below it.
double DoubleOfRank(int64_t rank) {
  const auto size = std::bit_cast<double>(std::abs(rank));
  return rank < 0 ? -size : size;
}

}  // namespace

absl::StatusOr<double> MassUpTo(const LineMeasure& line, double x, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const LogMass below,
                             MassOfDensities(line, {-kInfinity}, {x}, work));
  double mass = std::exp(below.value);
  for (const auto& [location, log_mass] : line.atoms()) {
    if (location <= x) mass += std::exp(log_mass);
  }
  return mass;
}

absl::StatusOr<double> Quantile(
    absl::FunctionRef<absl::StatusOr<double>(double)> mass_up_to,
    double probability) {
  auto high = std::bit_cast<int64_t>(kLargestInput);
  int64_t low = -high;
  while (low < high) {
    const int64_t middle = std::midpoint(low, high);
    LOCALMASS_ASSIGN_OR_RETURN(const double mass,
                               mass_up_to(DoubleOfRank(middle)));
    if (mass >= probability) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return DoubleOfRank(low);
}

}  // namespace localmass::core
