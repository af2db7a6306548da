#include "client/report/html/interval_plot.h"

#include <algorithm>

#include "client/report/html/linear_axis.h"

namespace localmass::report::html {
namespace {

// In pixels.
constexpr double kStripWidth = 360;
constexpr double kLaneHeight = 13;
constexpr double kLabelsHeight = 20;

LinearAxis AxisOf(const IntervalPlot& plot, size_t quantity) {
  Extent extent;
  for (const IntervalPlot::Series& series : plot.series) {
    for (size_t i = 0; i < series.readings.size(); ++i) {
      if (plot.shares_scale || i == quantity)
        extent.Include(series.readings[i]);
    }
  }
  return {extent, PlotAxis::Direction::kRightward, 0, kStripWidth};
}

Markup Strip(const IntervalPlot& plot, size_t quantity) {
  const LinearAxis axis = AxisOf(plot, quantity);
  const double height =
      kLaneHeight * static_cast<double>(plot.series.size() + 1);
  Markup drawing = Grid(axis, 0, height);
  if (axis.Holds(0)) {
    const double zero = axis.Position(0);
    drawing += Path("frame", {{zero, 0}, {zero, height}});
  }
  double lane = 0;
  for (const auto& [role, name, readings] : plot.series) {
    lane += kLaneHeight;
    drawing += Group(role, Mark(role, readings[quantity], axis, lane));
  }
  // The page's tables have the same numbers for screen readers.
  return Svg(kStripWidth, height + kLabelsHeight, "",
             Join(drawing, TickLabels(axis, height + kLabelsHeight - 6)));
}

}  // namespace

Markup Figure(IntervalPlot plot) {
  std::erase_if(plot.series, [&](const IntervalPlot::Series& series) {
    return series.readings.size() != plot.quantities.size() ||
           std::ranges::none_of(series.readings, &Reading::IsKnown);
  });
  if (plot.series.empty()) return {};
  Markup legend;
  for (const IntervalPlot::Series& series : plot.series)
    legend += Key(series.role, series.name);
  Markup rows;
  for (size_t i = 0; i < plot.quantities.size(); ++i) {
    rows += Join(Element("dt", {}, plot.quantities[i]),
                 Element("dd", {}, Strip(plot, i)));
  }
  return Element(
      "figure", {{"class", "intervals"}}, Element("h2", {}, plot.title),
      Element("ul", {{"class", "legend"}}, legend), Element("dl", {}, rows),
      Element("figcaption", {}, plot.caption));
}

}  // namespace localmass::report::html
