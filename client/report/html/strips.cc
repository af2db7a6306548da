#include "client/report/html/strips.h"

namespace localmass::report::html {
namespace {

// In pixels.
constexpr double kWidth = 310;
constexpr double kMargin = 12;
constexpr double kRowHeight = 32;

}  // namespace

LogAxis StripAxis(const Extent& extent) {
  return {extent, LogAxis::Direction::kRightward, kMargin, kWidth - kMargin};
}

Markup ScaleHeading(const std::string& name, const LogAxis& axis) {
  return Element("th", {{"scope", "col"}, {"class", "strip"}}, name,
                 Svg(kWidth, 24, "", TickLabels(axis, 19)));
}

Markup StripCell(const LogAxis& axis, const Markup& marks) {
  return Element(
      "td", {{"class", "strip"}},
      Svg(kWidth, kRowHeight, "", Join(Grid(axis, 0, kRowHeight), marks)));
}

Markup RoleMark(Role role, const Reading& reading, const LogAxis& axis,
                double height) {
  return Group(role, Mark(role, reading, axis, height * kRowHeight));
}

Markup BandAroundOne(const LogAxis& axis, double log_factor) {
  const double one = axis.Position(0);
  return Join(
      Group(Role::kAllowed, Rectangle("band", {axis.Position(-log_factor), 0},
                                      {axis.Position(log_factor), kRowHeight})),
      Group(Role::kGuide, Path("curve", {{one, 0}, {one, kRowHeight}})));
}

}  // namespace localmass::report::html
