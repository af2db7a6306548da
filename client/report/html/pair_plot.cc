#include "client/report/html/pair_plot.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/audit_words.h"
#include "client/report/html/blocks.h"
#include "client/report/html/drawing.h"
#include "client/report/html/linear_axis.h"

namespace localmass::report::html {
namespace {

// At each end of an axis, so that a few far points do not hide the shape.
constexpr double kShareLeftOut = 0.01;
// A longer name would run past the axis; the heading has it whole.
constexpr size_t kLongestAxisName = 30;

void Include(const google::protobuf::RepeatedField<double>& values,
             Extent& extent) {
  std::vector<double> sorted(values.begin(), values.end());
  if (sorted.empty()) return;
  std::ranges::sort(sorted);
  const auto skipped =
      static_cast<size_t>(kShareLeftOut * static_cast<double>(sorted.size()));
  extent.Include(Reading::Exact(sorted[skipped]));
  extent.Include(Reading::Exact(sorted[sorted.size() - 1 - skipped]));
}

Markup Points(Role role, const v1::Scatter& points, const LinearAxis& x,
              const LinearAxis& y) {
  Markup circles;
  for (int i = 0;
       i < std::min({points.x_size(), points.y_size(), points.inside_size()});
       ++i) {
    if (!x.Holds(points.x(i)) || !y.Holds(points.y(i))) continue;
    circles += Circle(points.inside(i) ? "point inside" : "point",
                      {x.Position(points.x(i)), y.Position(points.y(i))}, 2);
  }
  return Group(role, circles);
}

Markup Draw(const v1::JointFinding& finding) {
  Extent across;
  Extent up;
  for (const v1::Scatter* points :
       {&finding.target_points(), &finding.approximation_points()}) {
    Include(points->x(), across);
    Include(points->y(), up);
  }
  using enum PlotAxis::Direction;
  const LinearAxis y(up, kUpward, kPlotBottom, kPlotTop);
  const double right = kPlotWidth - 8;
  const LinearAxis x(across, kRightward, LeftMargin(y), right);
  const auto axis_name = [&](int index, const char* otherwise) {
    const std::string name = Name(finding, index);
    return name.size() > kLongestAxisName ? std::string(otherwise) : name;
  };
  return Svg(
      kPlotWidth, kPlotHeight,
      absl::StrCat("Plot of ", Name(finding, 1), " against ", Name(finding, 0)),
      Join(Frame(x, axis_name(0, "the first parameter"), y,
                 axis_name(1, "the second parameter"), right),
           Points(Role::kApproximation, finding.approximation_points(), x, y),
           Points(Role::kTarget, finding.target_points(), x, y)));
}

}  // namespace

Markup PairFigure(const v1::JointFinding& finding) {
  if (finding.target_points().x().empty()) return {};
  return Element(
      "figure", {{"class", "distributions pair"}},
      Element("h2", {},
              Badge(VerdictWord(finding.verdict(), finding.differs())), " ",
              Names(finding), " jointly"),
      Element("ul", {{"class", "legend"}}, Key(Role::kTarget, "target p"),
              Key(Role::kApproximation, "approximation q")),
      Draw(finding),
      Element("figcaption", {}, "The worst joint region (", finding.diagnosis(),
              "). The bold points are in it: ", finding.region(),
              ". The farthest points are left out."));
}

}  // namespace localmass::report::html
