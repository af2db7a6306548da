#include "client/report/html/linear_axis.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_replace.h"
#include "client/report/number_text.h"

namespace localmass::report::html {
namespace {

// Of the range, at each end.
constexpr double kPaddingShare = 0.08;
// Of the values' size. Any less, and labels grow too long, and rounding error
// looks like a difference.
constexpr double kLeastSpan = 1e-6;
constexpr int kLabelDigits = 10;

}  // namespace

LinearAxis::LinearAxis(const Extent& extent, Direction direction, double start,
                       double end)
    : PlotAxis(direction), start_(start), end_(end) {
  if (extent.least <= extent.greatest) {
    first_ = extent.least;
    last_ = extent.greatest;
  }
  const double size = std::max(std::abs(first_), std::abs(last_));
  const double margin =
      size < 1e-290
          ? 1
          : std::max(kPaddingShare * (last_ - first_), kLeastSpan * size / 2);
  first_ -= margin;
  last_ += margin;
}

double LinearAxis::Position(double value) const {
  return std::lerp(start_, end_,
                   std::clamp((value - first_) / (last_ - first_), 0.0, 1.0));
}

std::vector<Tick> LinearAxis::TicksEvery(double step) const {
  std::vector<Tick> ticks;
  const double first_step = std::ceil(first_ / step);
  for (int i = 0; (first_step + i) * step <= last_; ++i) {
    const double value = (first_step + i) * step;
    const Tick tick = {Position(value),
                       absl::StrReplaceAll(Rounded(value, kLabelDigits),
                                           {{"-", "−"}, {"+", ""}})};
    const double room = std::min(std::abs(tick.position - start_),
                                 std::abs(tick.position - end_));
    if (room >= LabelLength(tick) / 2) ticks.push_back(tick);
  }
  return ticks;
}

std::vector<Tick> LinearAxis::Ticks() const {
  if (!std::isfinite(last_ - first_)) return {};
  const double unit = std::pow(10, std::floor(std::log10(last_ - first_)) - 1);
  std::vector<Tick> finer;
  for (const double multiple : {1.0, 2.0, 5.0, 10.0, 20.0, 50.0}) {
    std::vector<Tick> ticks = TicksEvery(multiple * unit);
    if (ticks.size() < 2) break;
    if (LabelsFit(ticks)) return ticks;
    finer = ticks;
  }
  // Long labels: it takes two to tell the scale.
  if (finer.empty()) return finer;
  return {finer.front(), finer.back()};
}

}  // namespace localmass::report::html
