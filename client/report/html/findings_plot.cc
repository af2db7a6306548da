#include "client/report/html/findings_plot.h"

#include <algorithm>
#include <cmath>

#include "client/report/html/blocks.h"
#include "client/report/html/drawing.h"
#include "client/report/html/strips.h"

namespace localmass::report::html {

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
  const Markup equality = BandAroundOne(ratio_axis, limit);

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
        StripCell(mass_axis,
                  Join(RoleMark(Role::kTarget, finding.target, mass_axis, 0.3),
                       RoleMark(Role::kApproximation, finding.approximation,
                                mass_axis, 0.7))),
        StripCell(ratio_axis,
                  Join(equality, RoleMark(Role::kRatio, finding.ratio,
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
