#include "client/report/html/coefficient_plots.h"

#include <cmath>
#include <utility>
#include <vector>

#include "client/report/html/curve_plot.h"
#include "client/report/number_text.h"

namespace localmass::report::html {
namespace {

using Level = v1::Tempering::Level;

constexpr char kExcessName[] = "e, the loss above its minimum";

// Every level, and over those the ones that were fitted.
std::vector<Curve> LevelCurves(const v1::Tempering& tempering,
                               const v1::Estimate& (Level::*read)() const) {
  std::vector<Curve> curves = {{Role::kTarget, "sampled"},
                               {Role::kApproximation, "fitted levels"}};
  for (const Level& level : tempering.levels()) {
    const v1::Estimate& estimate = (level.*read)();
    const PlottedPoint point = {
        std::log(level.excess()),
        {estimate.value(), estimate.lower(), estimate.upper()}};
    curves[0].points.push_back(point);
    if (level.fitted()) curves[1].points.push_back(point);
  }
  if (curves[1].points.empty()) curves.pop_back();
  return curves;
}

}  // namespace

Markup CoefficientFigures(const v1::EstimateMassIndexResponse& response) {
  const v1::Tempering& tempering = response.tempering();
  if (tempering.levels().empty()) return {};
  CurvePlot coefficient = {
      .title = "The effective coefficient",
      .caption =
          "The curve tends to lambda on the left, as e falls. It does so "
          "slowly if m is over 1. Bands and bars are 95% intervals.",
      .quantity = "effective lambda",
      .curves = LevelCurves(tempering, &Level::effective_coefficient),
      .abscissa = kExcessName,
      .is_linear = true};
  CurvePlot mass = {.title = "Mass near the minimum",
                    .caption =
                        "The mass on which the loss is within e of its "
                        "minimum, under a normal law of scale " +
                        Rounded(tempering.scale()) + " around the point.",
                    .quantity = "mass",
                    .is_probability = true,
                    .curves = LevelCurves(tempering, &Level::log_mass),
                    .abscissa = kExcessName};
  if (response.has_exponent()) {
    const double lambda = response.exponent().value();
    const PlottedPoint& last = mass.curves.back().points.back();
    coefficient.guide = Guide{"lambda = " + Rounded(lambda, 4), lambda};
    mass.guide = Guide{.name = "slope " + Rounded(lambda, 4),
                       .log_value = last.reading.value,
                       .log_radius = last.log_radius,
                       .slope = lambda};
    mass.caption += " The dashed line leaves out any logarithmic factor.";
  } else if (response.has_exponent_upper_bound()) {
    const double bound = response.exponent_upper_bound();
    coefficient.guide = Guide{"upper bound " + Rounded(bound, 4), bound};
  }
  return Join(Figure(std::move(coefficient)), Figure(std::move(mass)));
}

}  // namespace localmass::report::html
