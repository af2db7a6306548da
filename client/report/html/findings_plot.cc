#include "client/report/html/findings_plot.h"

#include <algorithm>
#include <cmath>

#include "client/report/html/blocks.h"
#include "client/report/html/drawing.h"
#include "client/report/html/log_axis.h"

namespace localmass::report::html {
namespace {

// In pixels.
constexpr double kWidth = 310;
constexpr double kMargin = 12;
constexpr double kRowHeight = 32;

LogAxis StripAxis(const Extent& extent) {
  return {extent, LogAxis::Direction::kRightward, kMargin, kWidth - kMargin};
}

Markup ScaleHeading(const std::string& name, const LogAxis& axis) {
  return Element("th", {{"scope", "col"}, {"class", "strip"}}, name,
                 Svg(kWidth, 24, "", TickLabels(axis, 19)));
}

// The table of findings has the same numbers for screen readers.
Markup Strip(const LogAxis& axis, const Markup& marks) {
  return Element(
      "td", {{"class", "strip"}},
      Svg(kWidth, kRowHeight, "", Join(Grid(axis, 0, kRowHeight), marks)));
}

Markup RoleMark(Role role, const Reading& reading, const LogAxis& axis,
                double height) {
  return Group(role, Mark(role, reading, axis, height * kRowHeight));
}

}  // namespace

Markup FindingsFigure(const std::string& title, const std::string& caption,
                      const std::vector<PlottedFinding>& findings,
                      double factor) {
  Extent masses = {.is_probability = true};
  Extent ratios;
  const double limit = std::log(std::max(factor, 1.0));
  ratios.Include({0, -limit, limit});
  std::vector<Reading> readings;
  for (const PlottedFinding& finding : findings) {
    masses.Include(finding.target);
    masses.Include(finding.approximation);
    ratios.Include(finding.ratio);
    readings.insert(readings.end(),
                    {finding.target, finding.approximation, finding.ratio});
  }
  const LogAxis mass_axis = StripAxis(masses);
  const LogAxis ratio_axis = StripAxis(ratios);
  const double one = ratio_axis.Position(0);
  const Markup equality =
      Join(Group(Role::kAllowed,
                 Rectangle("band", {ratio_axis.Position(-limit), 0},
                           {ratio_axis.Position(limit), kRowHeight})),
           Group(Role::kGuide, Path("curve", {{one, 0}, {one, kRowHeight}})));

  Markup heading;
  for (const char* name : {"parameter", "verdict", "region"})
    heading += Element("th", {{"scope", "col"}}, name);
  heading += Join(ScaleHeading("mass in the region", mass_axis),
                  ScaleHeading("ratio q/p", ratio_axis));
  Markup rows;
  for (const PlottedFinding& finding : findings) {
    rows += Element(
        "tr", {}, Element("th", {{"scope", "row"}}, finding.name),
        Element("td", {}, Badge(finding.verdict)),
        Element("td", {}, finding.region),
        Strip(mass_axis,
              Join(RoleMark(Role::kTarget, finding.target, mass_axis, 0.3),
                   RoleMark(Role::kApproximation, finding.approximation,
                            mass_axis, 0.7))),
        Strip(ratio_axis, Join(equality, RoleMark(Role::kRatio, finding.ratio,
                                                  ratio_axis, 0.5))));
  }
  return Element(
      "figure", {{"class", "findings"}}, Element("h2", {}, title),
      Element("ul", {{"class", "legend"}}, Key(Role::kTarget, "target p"),
              Key(Role::kApproximation, "approximation q"),
              Key(Role::kRatio, "q/p"), Key(Role::kGuide, "equal masses"),
              Key(Role::kAllowed, "tolerated")),
      ScrollingTable(title, heading, rows),
      Element("figcaption", {}, caption, ExplainMarks(readings)));
}

}  // namespace localmass::report::html
