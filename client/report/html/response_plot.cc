#include "client/report/html/response_plot.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/html/drawing.h"
#include "client/report/html/linear_axis.h"

namespace localmass::report::html {
namespace {

constexpr size_t kMostGroups = 20;

struct Observation {
  double predictor;
  double response;
};

// Means over rows whose predictors are neighbours.
struct RowGroup {
  double predictor = 0;
  double observed = 0;
  Reading expected;  // Give or take two standard deviations of `observed`.
};

std::pair<double, double> MeanAndVariance(const v1::Regression& regression,
                                          double predictor) {
  if (regression.family() == v1::Regression::FAMILY_LOGISTIC) {
    const double probability = 1 / (1 + std::exp(-predictor));
    return {probability, probability * (1 - probability)};
  }
  if (regression.family() == v1::Regression::FAMILY_POISSON)
    return {std::exp(predictor), std::exp(predictor)};
  const double scale =
      regression.has_noise_scale() ? regression.noise_scale() : 1;
  return {predictor, scale * scale};
}

RowGroup Summarise(const v1::Regression& regression,
                   absl::Span<const Observation> rows) {
  const auto count = static_cast<double>(rows.size());
  RowGroup group;
  double mean = 0;
  double variance = 0;
  for (const auto& [predictor, response] : rows) {
    const auto [row_mean, row_variance] =
        MeanAndVariance(regression, predictor);
    group.predictor += predictor / count;
    group.observed += response / count;
    mean += row_mean / count;
    variance += row_variance / (count * count);
  }
  group.expected = {mean, mean - 2 * std::sqrt(variance),
                    mean + 2 * std::sqrt(variance)};
  if (regression.family() != v1::Regression::FAMILY_GAUSSIAN)
    group.expected.lower = std::max(group.expected.lower, 0.0);
  if (regression.family() == v1::Regression::FAMILY_LOGISTIC)
    group.expected.upper = std::min(group.expected.upper, 1.0);
  return group;
}

std::vector<RowGroup> GroupRows(const v1::Regression& regression,
                                absl::Span<const double> coefficients) {
  std::vector<Observation> rows;
  const double* design = regression.design().values().data();
  for (const double response : regression.response()) {
    rows.push_back({std::inner_product(coefficients.begin(), coefficients.end(),
                                       design, 0.0),
                    response});
    if (!std::isfinite(rows.back().predictor)) return {};
    design += coefficients.size();
  }
  std::ranges::sort(rows, {}, &Observation::predictor);
  const size_t size = (rows.size() + kMostGroups - 1) / kMostGroups;
  std::vector<RowGroup> groups;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    end = std::min(first + size, rows.size());
    // Equal rows stay together, or the file's order would show as a pattern.
    while (end < rows.size() && rows[end].predictor == rows[end - 1].predictor)
      ++end;
    groups.push_back(Summarise(regression, {&rows[first], end - first}));
  }
  return groups;
}

Markup Draw(const std::vector<RowGroup>& groups) {
  Extent predictors;
  Extent responses;
  for (const RowGroup& group : groups) {
    predictors.Include(Reading::Exact(group.predictor));
    responses.Include(Reading::Exact(group.observed));
    responses.Include(group.expected);
  }
  using enum PlotAxis::Direction;
  const LinearAxis y(responses, kUpward, kPlotBottom, kPlotTop);
  const double right = kPlotWidth - 8;
  const LinearAxis x(predictors, kRightward, LeftMargin(y), right);

  std::vector<Pixel> line;
  std::vector<Pixel> band(2 * groups.size());
  Markup dots;
  for (size_t i = 0; i < groups.size(); ++i) {
    const auto& [predictor, observed, expected] = groups[i];
    const double across = x.Position(predictor);
    line.push_back({across, y.Position(expected.value)});
    band[i] = {across, y.Position(expected.lower)};
    band[band.size() - 1 - i] = {across, y.Position(expected.upper)};
    dots += Mark(Role::kTarget, Reading::Exact(observed), y, across);
  }
  return Svg(kPlotWidth, kPlotHeight,
             "Plot of the mean response against the linear predictor",
             Join(Frame(x, "linear predictor", y, "mean response", right),
                  Group(Role::kAllowed,
                        Path(groups.size() == 1 ? "swath" : "band", band)),
                  Group(Role::kGuide, Path("curve", line)),
                  Group(Role::kTarget, dots)));
}

}  // namespace

Markup ResponseFigure(const v1::Regression& regression,
                      absl::Span<const double> coefficients,
                      const std::string& estimate) {
  if (coefficients.empty() ||
      std::ssize(coefficients) * regression.response_size() !=
          regression.design().values_size()) {
    return {};
  }
  const std::vector<RowGroup> groups = GroupRows(regression, coefficients);
  if (groups.empty()) return {};
  return Element(
      "figure", {{"class", "curves linear"}},
      Element("h2", {}, "The data and the fit"),
      Element("ul", {{"class", "legend"}}, Key(Role::kTarget, "observed"),
              Key(Role::kGuide, "fitted"),
              Key(Role::kAllowed, "two standard deviations")),
      Draw(groups),
      Element(
          "figcaption", {},
          absl::StrCat("The rows are sorted by their linear predictor at the ",
                       estimate,
                       ", and each dot is the mean of a group of them. If "
                       "the model is right, most dots lie in the band.")));
}

}  // namespace localmass::report::html
