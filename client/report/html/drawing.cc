#include "client/report/html/drawing.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace localmass::report::html {
namespace {

std::string Coordinate(double pixels) {
  return absl::StrFormat("%.1f", pixels);
}

const char* Style(Role role) {
  switch (role) {
    case Role::kTarget:
      return "target";
    case Role::kApproximation:
      return "approximation";
    case Role::kAsymptotic:
      return "asymptotic";
    case Role::kRatio:
      return "ratio";
    case Role::kAllowed:
      return "allowed";
    case Role::kRegion:
      return "region";
    case Role::kGuide:
      break;
  }
  return "guide";
}

Markup Dot(Role role, Pixel center) {
  const auto [x, y] = center;
  if (role == Role::kAsymptotic) {
    constexpr double kHalf = 3.5;
    return Path("dot", {{x - kHalf, y - kHalf},
                        {x + kHalf, y - kHalf},
                        {x + kHalf, y + kHalf},
                        {x - kHalf, y + kHalf},
                        {x - kHalf, y - kHalf}});
  }
  if (role != Role::kApproximation) return Circle("dot", center, 3);
  // Hollow and larger, so that a target's dot shows through it.
  constexpr double kReach = 5;
  return Path("dot", {{x - kReach, y},
                      {x, y - kReach},
                      {x + kReach, y},
                      {x, y + kReach},
                      {x - kReach, y}});
}

// A bar or an arrowhead. `inward` is the sign of the way to the other end.
Markup IntervalEnd(double end, const PlotAxis& axis, double across,
                   double inward) {
  const double tip = axis.PositionOnScale(end);
  const double back = std::isinf(end) ? tip + 6 * inward : tip;
  return Path(std::isinf(end) ? "arrow" : "bar",
              {At(axis, back, across - 4), At(axis, tip, across),
               At(axis, back, across + 4)});
}

}  // namespace

Pixel At(const PlotAxis& axis, double along, double across) {
  return axis.direction() == PlotAxis::Direction::kRightward
             ? Pixel{along, across}
             : Pixel{across, along};
}

Markup Svg(double width, double height, const std::string& description,
           const Markup& content) {
  Attributes attributes = {
      {"viewBox", absl::StrCat("0 0 ", width, " ", height)},
      {"width", absl::StrCat(width)}};
  if (description.empty()) {
    attributes.emplace_back("aria-hidden", "true");
  } else {
    attributes.emplace_back("role", "img");
    attributes.emplace_back("aria-label", description);
  }
  return content.Within("svg", attributes);
}

Markup Group(Role role, const Markup& content) {
  return content.Within("g", {{"class", Style(role)}});
}

Markup Path(const char* style, const std::vector<Pixel>& pixels) {
  std::string points;
  for (const auto [x, y] : pixels) {
    absl::StrAppend(&points, points.empty() ? "" : " ", Coordinate(x), ",",
                    Coordinate(y));
  }
  return Element("polyline", {{"class", style}, {"points", points}});
}

Markup Rectangle(const char* style, Pixel corner, Pixel opposite) {
  return Path(
      style,
      {corner, {opposite.x, corner.y}, opposite, {corner.x, opposite.y}});
}

Markup Circle(const char* style, Pixel center, double radius) {
  return Element("circle", {{"class", style},
                            {"cx", Coordinate(center.x)},
                            {"cy", Coordinate(center.y)},
                            {"r", absl::StrCat(radius)}});
}

Markup Label(const char* style, Pixel pixel, const Markup& text) {
  return text.Within("text", {{"class", style},
                              {"x", Coordinate(pixel.x)},
                              {"y", Coordinate(pixel.y)}});
}

Markup Mark(Role role, const Reading& reading, const PlotAxis& axis,
            double across) {
  Markup mark;
  if (!reading.IsKnown()) return mark;
  const double lower = axis.PositionOnScale(reading.lower);
  const double upper = axis.PositionOnScale(reading.upper);
  // A shorter interval would be hidden by its dot.
  if (std::abs(upper - lower) > 2) {
    const double rising = upper > lower ? 1 : -1;
    mark = Join(
        Path("interval", {At(axis, lower, across), At(axis, upper, across)}),
        IntervalEnd(reading.lower, axis, across, rising),
        IntervalEnd(reading.upper, axis, across, -rising));
  }
  if (std::isfinite(reading.value) || reading.IsOffScale())
    mark += Dot(role, At(axis, axis.Position(reading.value), across));
  return mark;
}

Markup Grid(const PlotAxis& axis, double from, double to) {
  Markup grid;
  const auto add = [&](const char* style, double along) {
    grid += Path(style, {At(axis, along, from), At(axis, along, to)});
  };
  for (const Tick& tick : axis.Ticks()) add("grid", tick.position);
  for (const double position : axis.Breaks()) add("break", position);
  return grid;
}

Markup TickLabels(const PlotAxis& axis, double across) {
  const bool upward = axis.direction() == PlotAxis::Direction::kUpward;
  Markup labels;
  for (const Tick& tick : axis.Ticks()) {
    Markup text = Join(tick.base);
    if (!tick.exponent.empty())
      text += Element("tspan", {{"dy", "-6"}}, tick.exponent);
    labels += Label(upward ? "tick y" : "tick x",
                    At(axis, tick.position + (upward ? 4 : 0), across), text);
  }
  return labels;
}

double LeftMargin(const PlotAxis& y) {
  return std::max(y.WidestLabel(), 40.0) + 28;
}

Markup Frame(const PlotAxis& x, const std::string& x_name, const PlotAxis& y,
             const std::string& y_name, double right) {
  const double left = LeftMargin(y);
  return Join(
      Grid(x, kPlotTop, kPlotBottom), Grid(y, left, right),
      Path("frame",
           {{left, kPlotTop}, {left, kPlotBottom}, {right, kPlotBottom}}),
      TickLabels(x, kPlotBottom + 20), TickLabels(y, left - 6),
      Label("x", {(left + right) / 2, kPlotHeight - 5}, Join(x_name)),
      Label("x upright", {-(kPlotTop + kPlotBottom) / 2, 14}, Join(y_name)));
}

Markup Key(Role role, const std::string& name) {
  const bool is_area = role == Role::kAllowed || role == Role::kRegion;
  Markup sample = Path(is_area ? "swath" : "curve", {{0, 7}, {30, 7}});
  if (!is_area && role != Role::kGuide) sample += Dot(role, {15, 7});
  return Element("li", {}, Svg(30, 14, "", Group(role, sample)), name);
}

std::string ExplainMarks(const std::vector<Reading>& readings) {
  const auto is_bound = [](const Reading& reading) {
    return reading.IsKnown() && std::isinf(reading.value) &&
           !reading.IsOffScale();
  };
  std::string text;
  if (std::ranges::any_of(readings, is_bound)) {
    text +=
        " An arrow with no dot is only a bound, as for a ball that holds no "
        "draw.";
  }
  if (std::ranges::any_of(readings, &Reading::IsOffScale))
    text += " Beyond a dotted line, values are 0 or infinite.";
  if (!std::ranges::all_of(readings, &Reading::IsKnown))
    text += " Values that are undefined or unknown are left out.";
  return text;
}

}  // namespace localmass::report::html
