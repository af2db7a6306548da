// Ruben writes the mass as a mixture of chi-squared laws in units of the least
// variance. Expanding each of those, with y = r^2 / (2 least variance), gives
//
//   mass = constant * y^(d/2) e^-y * sum over m of A[m] y^m / (d/2 + 1)_m,
//
// where A[m] sums his coefficients up to m. Every term is positive.

#include "core/mass/gaussian_series.h"

#include <algorithm>
#include <cmath>

namespace localmass::core {
namespace {

constexpr double kCut = 2e-14;
constexpr double kMostY = 24;
constexpr double kMostSeriesEnergy = 1000;
// Above this, the contour gives the complement to more digits.
constexpr double kMostLogMass = -0.1;

// 2 / n, as division would be most of a term's time.
double InverseHalf(size_t n) {
  static constexpr auto kTable = [] {
    std::array<double, 260> table = {};
    for (size_t i = 1; i < table.size(); ++i)
      table[i] = 2 / static_cast<double>(i);
    return table;
  }();
  return kTable[n];
}

}  // namespace

GaussianSeries::GaussianSeries(const GaussianSpectrum& spectrum, bool fine)
    : spectrum_(spectrum), cut_(fine ? kEpsilon : kCut) {
  if (spectrum.scales.empty() || spectrum.scales.size() > kMostAxes ||
      !spectrum.repeated.empty() || spectrum.gap > 0) {
    return;
  }
  narrowest_ = std::ranges::min(spectrum.scales);
  widest_radius_ = std::sqrt(2 * kMostY) * narrowest_;
}

void GaussianSeries::Prepare() {
  // log(2^(d/2) Gamma(d/2 + 1))
  static const auto kLogDivisors = [] {
    std::array<double, kMostAxes + 1> logs;
    for (size_t d = 0; d <= kMostAxes; ++d) {
      const double half = static_cast<double>(d) / 2;
      logs[d] = std::log(std::exp2(half) * std::tgamma(half + 1));
    }
    return logs;
  }();
  double product = 1;
  for (size_t j = 0; j < spectrum_.scales.size(); ++j) {
    const double ratio = narrowest_ / spectrum_.scales[j];
    const double energy =
        Square(spectrum_.offsets[j] / spectrum_.scales[j]) / 2;
    const double decay = (1 - ratio) * (1 + ratio);
    axes_[j] = {decay, energy * Square(ratio), 0, 0};
    product *= ratio;
    energy_ += energy;
    first_ += decay / 2 + axes_[j].pull;
    growth_ += decay / 2 + energy;
  }
  if (!(product > 1e-290 && energy_ < kMostSeriesEnergy)) widest_radius_ = 0;
  log_constant_ =
      std::log(product) - energy_ - kLogDivisors[spectrum_.scales.size()];
  sums_[known_++] = 1;
}

// The latest coefficient's share is added last, so that the sum over the axes
// need not wait for it.
inline void GaussianSeries::AddCoefficient() {
  const double last = last_;
  double earlier = 0;
  for (size_t j = 0; j < spectrum_.scales.size(); ++j) {
    Axis& axis = axes_[j];
    const double once = axis.decay * axis.once;
    const double twice = axis.decay * axis.twice + once;
    earlier += axis.decay / 2 * once + axis.pull * twice;
    axis.once = once + last;
    axis.twice = twice + last;
  }
  last_ = (earlier + first_ * last) * InverseHalf(2 * known_);
  sums_[known_] = sums_[known_ - 1] + last_;
  ++known_;
}

std::optional<LogMass> GaussianSeries::Mass(double radius) {
  if (known_ == 0 && radius < widest_radius_) Prepare();
  const double ratio = radius / narrowest_;
  if (!(radius < widest_radius_ && ratio > 1e-305)) return std::nullopt;
  const double y = Square(ratio) / 2;
  const size_t axes = spectrum_.scales.size();
  double sum = 1;
  double power = 1;
  size_t m = 1;
  for (double term = 1;; ++m) {
    if (m == kMostTerms) return std::nullopt;
    const double step = y * InverseHalf(axes + 2 * m);
    // This bounds the ratio of each later term to the one before it.
    const double fall = step * (1 + growth_ * InverseHalf(2 * m));
    if (fall < 0.5 && term * fall < cut_ * sum) break;
    if (m == known_) AddCoefficient();
    power *= step;
    term = power * sums_[m];
    sum += term;
  }
  const auto d = static_cast<double>(axes);
  const double volume = d * std::log(ratio);
  const double value = log_constant_ + volume - y + std::log(sum);
  if (!(value < kMostLogMass)) return std::nullopt;
  const double rounding =
      kEpsilon * (4 + 2 * d + 4 * static_cast<double>(m) +
                  4 * (std::abs(log_constant_) + std::abs(volume) + y));
  return LogMass{value, 2 * cut_ + rounding +
                            spectrum_.ErrorOfLogMass(
                                d, std::min(-value, 2 * (energy_ + y)))};
}

}  // namespace localmass::core
