#include "client/report/html/axis.h"

#include <algorithm>
#include <cmath>

namespace localmass::report::html {
namespace {

// In pixels.
constexpr double kLabelGap = 14;
constexpr double kLabelHeight = 18;

double CharacterCount(const std::string& utf8) {
  return static_cast<double>(
      std::ranges::count_if(utf8, [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

bool Reading::IsKnown() const {
  if (std::isnan(value) || std::isnan(lower) || std::isnan(upper)) return false;
  return std::isfinite(value) || lower > -kInfinity || upper < kInfinity;
}

bool Reading::IsOffScale() const { return std::isinf(value) && lower == upper; }

void Extent::Include(const Reading& reading) {
  if (!reading.IsKnown()) return;
  if (reading.IsOffScale())
    (reading.value < 0 ? has_zero : has_infinity) = true;
  for (const double end : {reading.value, reading.lower, reading.upper}) {
    if (std::isinf(end)) continue;
    least = std::min(least, end);
    greatest = std::max(greatest, end);
  }
}

double Tick::LabelWidth() const {
  return 8.5 * CharacterCount(base) + 6.5 * CharacterCount(exponent);
}

double PlotAxis::WidestLabel() const {
  double widest = 0;
  for (const Tick& tick : Ticks()) widest = std::max(widest, tick.LabelWidth());
  return widest;
}

double PlotAxis::LabelLength(const Tick& tick) const {
  return direction_ == Direction::kUpward ? kLabelHeight : tick.LabelWidth();
}

bool PlotAxis::LabelsFit(const std::vector<Tick>& ticks) const {
  const auto touch = [this](const Tick& a, const Tick& b) {
    return std::abs(a.position - b.position) <
           (LabelLength(a) + LabelLength(b)) / 2 + kLabelGap;
  };
  return std::ranges::adjacent_find(ticks, touch) == ticks.end();
}

}  // namespace localmass::report::html
