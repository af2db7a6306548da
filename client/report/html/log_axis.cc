#include "client/report/html/log_axis.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace localmass::report::html {
namespace {

// In pixels.
constexpr double kLane = 30;
constexpr double kPadding = 18;  // Leaves room for an arrow beyond a bound.

// Wide enough for two ticks, and so that rounding error never looks like a
// trend.
constexpr double kFewestDecades = 0.8;
// From here on, exponents are themselves written with an exponent.
constexpr double kHugeExponent = 1e9;
constexpr double kLargestPlainExponent = 3;

std::string ExponentText(double exponent) {
  return absl::StrReplaceAll(std::abs(exponent) < kHugeExponent
                                 ? absl::StrFormat("%.0f", exponent)
                                 : absl::StrFormat("%.6g", exponent),
                             {{"-", "−"}, {"+0", ""}, {"+", ""}});
}

}  // namespace

LogAxis::LogAxis(const Extent& extent, Direction direction, double start,
                 double end)
    : PlotAxis(direction),
      extent_(extent),
      sign_(end > start ? 1 : -1),
      scale_start_(start + (extent.has_zero ? sign_ * kLane : 0)),
      scale_end_(end - (extent.has_infinity ? sign_ * kLane : 0)) {
  if (extent.least <= extent.greatest) {
    first_decade_ = extent.least / std::numbers::ln10;
    last_decade_ = extent.greatest / std::numbers::ln10;
  }
  const double size = std::max(std::abs(first_decade_), std::abs(last_decade_));
  const double fewest = size < kHugeExponent ? kFewestDecades : size * 1e-3;
  const double lacking = fewest - (last_decade_ - first_decade_);
  if (lacking <= 0) return;
  const double above = extent.is_probability
                           ? std::clamp(-last_decade_, 0.0, lacking / 2)
                           : lacking / 2;
  last_decade_ += above;
  first_decade_ -= lacking - above;
}

double LogAxis::DecadePosition(double decade) const {
  return std::lerp(scale_start_ + sign_ * kPadding,
                   scale_end_ - sign_ * kPadding,
                   (decade - first_decade_) / (last_decade_ - first_decade_));
}

double LogAxis::PositionOnScale(double log_value) const {
  if (std::isinf(log_value)) return log_value < 0 ? scale_start_ : scale_end_;
  return DecadePosition(log_value / std::numbers::ln10);
}

double LogAxis::Position(double log_value) const {
  const double beyond =
      std::isinf(log_value) ? std::copysign(kLane / 2, log_value) : 0;
  return PositionOnScale(log_value) + sign_ * beyond;
}

std::vector<Tick> LogAxis::TicksEvery(double decades,
                                      const std::vector<int>& multiples) const {
  // Keeps the tick of a round value at the very end, despite rounding.
  const double slack = 0.01 * (last_decade_ - first_decade_);
  const double last = extent_.is_probability
                          ? std::min(last_decade_ + slack, 0.0)
                          : last_decade_ + slack;
  const bool plain = first_decade_ - slack > -kLargestPlainExponent - 0.3 &&
                     last < kLargestPlainExponent + 1;
  const double first_step = std::floor(first_decade_ / decades);
  std::vector<Tick> ticks;
  for (int i = 0; (first_step + i) * decades <= last; ++i) {
    const double exponent = (first_step + i) * decades;
    for (const int multiple : multiples) {
      const double decade = exponent + std::log10(multiple);
      if (decade < first_decade_ - slack || decade > last) continue;
      Tick& tick = ticks.emplace_back(Tick{DecadePosition(decade)});
      if (plain || exponent == 0) {
        tick.base = absl::StrCat(multiple * std::pow(10, exponent));
      } else {
        tick.base = multiple == 1 ? "10" : absl::StrCat(multiple, "×10");
        tick.exponent = ExponentText(exponent);
      }
    }
  }
  return ticks;
}

std::vector<Tick> LogAxis::ScaleTicks() const {
  const double span = last_decade_ - first_decade_;
  const double unit =
      std::pow(10, std::max(0.0, std::floor(std::log10(span)) - 1));
  std::vector<std::vector<Tick>> choices;  // The finest first.
  if (span < 4) choices = {TicksEvery(1, {1, 2, 5}), TicksEvery(1, {1, 3})};
  for (const int step : {1, 2, 5, 10, 20, 50})
    choices.push_back(TicksEvery(step * unit, {1}));
  for (const std::vector<Tick>& ticks : choices) {
    if (ticks.size() >= 2 && LabelsFit(ticks)) return ticks;
  }
  // Long labels: it takes two to tell the scale.
  return {choices.front().front(), choices.front().back()};
}

std::vector<Tick> LogAxis::Ticks() const {
  std::vector<Tick> ticks;
  if (extent_.least <= extent_.greatest) ticks = ScaleTicks();
  if (extent_.has_zero)
    ticks.insert(ticks.begin(), {Position(-kInfinity), "0"});
  if (extent_.has_infinity) ticks.push_back({Position(kInfinity), "∞"});
  return ticks;
}

std::vector<double> LogAxis::Breaks() const {
  std::vector<double> breaks;
  if (extent_.has_zero) breaks.push_back(scale_start_);
  if (extent_.has_infinity) breaks.push_back(scale_end_);
  return breaks;
}

}  // namespace localmass::report::html
