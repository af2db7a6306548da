#include "client/report/html/plots.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "client/report/audit_words.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"

namespace localmass::report::html {
namespace {

using BoundsResponse = v1::ComputeReKlBoundsResponse;

Reading MassReading(const v1::BallMass& mass) {
  if (mass.undetermined()) return Reading::Absent();
  return {mass.log_mass(), mass.log_mass_lower(), mass.log_mass_upper()};
}

Reading RatioReading(const v1::ReKlAtRadius& ball) {
  if (!ball.has_log_mass_ratio() || IsUndetermined(ball))
    return Reading::Absent();
  const v1::Estimate& ratio = ball.log_mass_ratio();
  return {ratio.value(), ratio.lower(), ratio.upper()};
}

Reading AllowedReading(const v1::ReKlAtRadius& ball) {
  const v1::DirectedReKl& direction = ball.approximation_to_target();
  if (!direction.has_ratio_lower() || IsUndetermined(ball))
    return Reading::Absent();
  // Only the ends are drawn, and the sharp interval always holds 1.
  return {0, std::log(direction.ratio_lower()),
          std::log(direction.ratio_upper())};
}

Reading DivergenceReading(const v1::DirectedReKl& direction, bool normalized) {
  if (normalized && !direction.has_log_normalized()) return Reading::Absent();
  const double value =
      normalized ? direction.log_normalized() : direction.log_divergence();
  // Draws cannot show that a divergence is 0 or infinite.
  if (std::isinf(value))
    return direction.from_cells() ? Reading::Absent() : Reading::Exact(value);
  const double error = direction.relative_error();
  return {value, value + std::log1p(-std::min(error, 1.0)),
          value + std::log1p(error)};
}

template <typename Read>
Curve Trace(Role role, std::string name, const BoundsResponse& response,
            const Read& read) {
  Curve curve = {role, std::move(name)};
  for (const v1::ReKlAtRadius& ball : response.balls())
    curve.points.push_back({std::log(ball.radius()), read(ball)});
  return curve;
}

std::string IntervalCaption(bool from_draws) {
  return from_draws ? "Bands and bars are 95% intervals."
                    : "Bands and bars show numerical error, where it is large "
                      "enough to see.";
}

CurvePlot MassPlot(std::vector<Curve> curves, std::string caption) {
  return {.title = "Mass in the ball",
          .caption = std::move(caption),
          .quantity = "mass",
          .is_probability = true,
          .curves = std::move(curves)};
}

CurvePlot RatioPlot(const BoundsResponse& response, bool from_draws) {
  CurvePlot plot = {
      .title = "Ratio of the masses",
      .caption = "Below 1, the approximation has less mass than the target.",
      .quantity = "q/p",
      .guide = Guide{"equal masses"}};
  // From draws, the bound ignores sampling error and would promise too much.
  if (!from_draws) {
    plot.curves.push_back(
        Trace(Role::kAllowed, "bound from N(q||p)", response, AllowedReading));
  }
  plot.curves.push_back(Trace(Role::kRatio, "q/p", response, RatioReading));
  return plot;
}

// Each direction has the colour of the measure that comes first in it.
CurvePlot DivergencePlot(const BoundsResponse& response, bool from_draws,
                         bool normalized) {
  const std::string symbol = normalized ? "N" : "D";
  const auto forward = [normalized](const v1::ReKlAtRadius& ball) {
    if (IsUndetermined(ball)) return Reading::Absent();
    return DivergenceReading(ball.approximation_to_target(), normalized);
  };
  const auto backward = [normalized](const v1::ReKlAtRadius& ball) {
    if (IsUndetermined(ball)) return Reading::Absent();
    return DivergenceReading(ball.target_to_approximation(), normalized);
  };
  return {
      .title = normalized ? "Normalised RE-KL" : "RE-KL",
      .caption = absl::StrCat(
          normalized ? "N(q||p) is D(q||p) divided by the target's mass, and "
                       "N(p||q) is D(p||q) divided by the approximation's."
                     : "D is 0 only where the measures agree within the ball.",
          from_draws ? " From draws, each point estimates a lower bound, and "
                       "its sampling error is not shown."
                     : ""),
      .quantity = symbol,
      .curves = {
          Trace(Role::kApproximation, symbol + "(q||p)", response, forward),
          Trace(Role::kTarget, symbol + "(p||q)", response, backward)}};
}

// The smallest ball whose mass is known to within a factor of 2.
std::optional<PlottedPoint> Anchor(const Curve& curve) {
  std::optional<PlottedPoint> anchor;
  for (const PlottedPoint& point : curve.points) {
    const bool is_firm =
        std::isfinite(point.log_radius) &&
        point.reading.upper - point.reading.lower < std::numbers::ln2;
    if (is_firm && (!anchor || point.log_radius < anchor->log_radius))
      anchor = point;
  }
  return anchor;
}

}  // namespace

CurvePlot MassPlot(const v1::ComputeBallMassResponse& response) {
  Curve curve = {Role::kTarget, "mass"};
  bool from_draws = false;
  for (const v1::BallMass& mass : response.masses()) {
    curve.points.push_back({std::log(mass.radius()), MassReading(mass)});
    from_draws |= IsFromDraws(mass);
  }
  return MassPlot({curve}, IntervalCaption(from_draws));
}

CurvePlot MassPlot(const v1::MassCurve& curve) {
  Curve given = {Role::kTarget, "mass"};
  const int size = std::min(curve.log_radii_size(), curve.log_masses_size());
  for (int i = 0; i < size; ++i) {
    given.points.push_back(
        {curve.log_radii(i), Reading::Exact(curve.log_masses(i))});
  }
  return MassPlot({given}, "The masses that the index was fitted to.");
}

CurvePlot WithExponent(CurvePlot masses,
                       const v1::EstimateMassIndexResponse& index) {
  const std::optional<PlottedPoint> anchor = Anchor(masses.curves.front());
  if (index.regime() != v1::EstimateMassIndexResponse::REGIME_POWER_LAW ||
      !index.has_exponent() || !anchor) {
    return masses;
  }
  const double exponent = index.exponent().value();
  masses.guide = Guide{.name = "slope " + Rounded(exponent, 3),
                       .log_value = anchor->reading.value,
                       .log_radius = anchor->log_radius,
                       .slope = exponent};
  masses.caption +=
      " The dashed line's slope is the exponent. The line is drawn through one "
      "of the masses.";
  if (index.log_index().value() != 0)
    masses.caption += " It leaves out the logarithmic factor.";
  return masses;
}

std::vector<CurvePlot> ComparisonPlots(const BoundsResponse& response) {
  const bool from_draws =
      !response.balls().empty() && IsFromDraws(response.balls(0));
  const auto target = [](const v1::ReKlAtRadius& ball) {
    return MassReading(ball.target());
  };
  const auto approximation = [](const v1::ReKlAtRadius& ball) {
    return MassReading(ball.approximation());
  };
  return {MassPlot({Trace(Role::kTarget, "target p", response, target),
                    Trace(Role::kApproximation, "approximation q", response,
                          approximation)},
                   IntervalCaption(from_draws)),
          RatioPlot(response, from_draws),
          DivergencePlot(response, from_draws, /*normalized=*/true),
          DivergencePlot(response, from_draws, /*normalized=*/false)};
}

std::vector<PlottedFinding> PlottedFindings(
    const v1::AuditCoordinatesResponse& response, int most) {
  std::vector<PlottedFinding> findings;
  for (int i = 0; i < std::min(most, response.findings_size()); ++i) {
    const v1::Finding& finding = response.findings(i);
    const v1::ReKlAtRadius& ball = finding.ball();
    const v1::Estimate& tested = finding.test().log_mass_ratio();
    findings.push_back(
        {.name = Name(finding),
         .verdict = VerdictWord(finding.verdict(), finding.differs()),
         .region = RegionText(finding),
         .target = MassReading(ball.target()),
         .approximation = MassReading(ball.approximation()),
         .ratio = finding.has_test() && !IsUndetermined(ball)
                      ? Reading{tested.value(), tested.lower(), tested.upper()}
                      : RatioReading(ball)});
  }
  return findings;
}

}  // namespace localmass::report::html
