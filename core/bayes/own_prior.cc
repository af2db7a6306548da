#include "core/bayes/own_prior.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/bayes/law_reading.h"
#include "core/bayes/ratio.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/posterior/posterior_law.h"
#include "core/sample/sample.h"

namespace localmass::core {
namespace {

// Of a log Bayes factor, and of a probability.
constexpr double kNegligibleDifference = 1e-3;

bool ReadingsDiffer(const NullReading& given, const NullReading& own,
                    const NullHypothesis& null) {
  if (given.IsUnknown() || own.IsUnknown()) return false;
  const std::string obstacle = ObstacleInPrior(own, null);
  if (obstacle != ObstacleInPrior(given, null)) return true;
  if (!obstacle.empty()) return false;
  const BayesFactor ratio = RatioOfReadings(own, given, null);
  if (!ratio.log_bayes_factor) return !given.is_from_draws;
  // Twice the interval, since one row in twenty would leave it by chance.
  return std::abs(*ratio.log_bayes_factor) >
         kNegligibleDifference + ratio.log_upper - ratio.log_lower;
}

std::pair<double, double> SupportOf(const LineMeasure& law) {
  auto [low, high] =
      law.parts().empty() ? std::pair(kInfinity, -kInfinity) : law.Hull();
  for (const LineMeasure::PointMass& atom : law.atoms()) {
    low = std::min(low, atom.location);
    high = std::max(high, atom.location);
  }
  return {low, high};
}

absl::StatusOr<bool> HasMassOutside(const LineMeasure& law,
                                    const LineMeasure& other, Work& work) {
  const auto [low, high] = SupportOf(other);
  double outside = 0;
  for (const auto& [from, to] :
       {std::pair(-kInfinity, low), std::pair(high, kInfinity)}) {
    if (from == to) continue;
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               MassOfDensities(law, {from}, {to}, work));
    outside += std::exp(mass.value);
  }
  return outside > kNegligibleDifference;
}

// Whether draws lie outside the prior's support, or stop short at a center that
// is inside it, as where the model bounds a parameter and the prior does not.
bool DrawsShowOtherSupport(const Sample& sample, int64_t column,
                           std::pair<double, double> support, double center) {
  // A half-normal law has 6% of its mass within a tenth of its mean.
  constexpr double kLeastShareAtEdge = 0.03;
  constexpr double kFewestDrawsAtEdge = 30;
  const auto [low, high] = support;
  const auto rows = static_cast<double>(sample.values.rows);
  double outside = 0;
  double mean = 0;
  bool any_below = false;
  bool any_above = false;
  for (int64_t row = 0; row < sample.values.rows; ++row) {
    const double x = sample.Row(row)[column];
    if (x < low || x > high) outside += sample.Weight(row);
    mean += sample.Weight(row) * (x - center) / rows;
    any_below |= x < center;
    any_above |= x > center;
  }
  if (outside > kNegligibleDifference * rows) return true;
  if (any_below == any_above || center <= low || center >= high) return false;
  double at_edge = 0;
  for (int64_t row = 0; row < sample.values.rows; ++row) {
    const double distance = std::abs(sample.Row(row)[column] - center);
    if (distance > 0 && distance < std::abs(mean) / 10)
      at_edge += sample.Weight(row);
  }
  return at_edge > std::max(kLeastShareAtEdge * rows, kFewestDrawsAtEdge);
}

}  // namespace

std::vector<Measure> PriorsBehind(const Measure& posterior,
                                  const Context& context) {
  std::vector<Measure> priors;
  Likelihood constraints{.dimension =
                             static_cast<size_t>(posterior.dimension())};
  for (const PosteriorLaw* law = AsPosterior(posterior); law != nullptr;
       law = AsPosterior(law->definition().prior)) {
    const auto& [prior, likelihood] = law->definition();
    constraints.walls.insert(constraints.walls.end(), likelihood->walls.begin(),
                             likelihood->walls.end());
    if (constraints.walls.empty()) {
      priors.push_back(prior);
      continue;
    }
    priors.push_back(MakeMeasure(
        {prior.dimension(), prior.node().depth + 1,
         PosteriorNode{std::make_shared<const PosteriorLaw>(
             PosteriorDefinition{
                 prior, std::make_shared<const Likelihood>(constraints)},
             context, "posterior")}}));
  }
  return priors;
}

void WarnOfPriorInFormula(const Measure& posterior, Work& work) {
  const Likelihood& likelihood =
      *AsPosterior(posterior)->definition().likelihood;
  const bool has_bare_formula =
      std::ranges::any_of(likelihood.formulas, [](const auto& formula) {
        return formula.expression.data().columns == 0;
      });
  if (!has_bare_formula ||
      likelihood.formulas.size() + likelihood.regressions.size() < 2)
    return;
  work.Warn("PRIOR_MAY_BE_IN_FORMULA",
            "A formula has no data columns, and was counted as data. If it is "
            "a term of the prior, put it in a posterior of its own, and make "
            "that the prior.");
}

absl::StatusOr<bool> PriorsDiffer(const NullReading& given, NullReader& own,
                                  int64_t coordinate,
                                  const NullHypothesis& null, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const NullReading reading,
                             own.Read(coordinate, null, nullptr, work));
  if (ReadingsDiffer(given, reading, null)) return true;
  if (!given.law || !reading.law) return false;
  // Two laws may agree at the null alone.
  const NullHypothesis beside{null.center + 1, 1};
  LOCALMASS_ASSIGN_OR_RETURN(const NullReading first,
                             ReadLaw(*given.law, beside, 0, work));
  LOCALMASS_ASSIGN_OR_RETURN(const NullReading second,
                             ReadLaw(*reading.law, beside, 0, work));
  return ReadingsDiffer(first, second, beside);
}

absl::StatusOr<bool> SupportsDiffer(const NullReading& prior,
                                    const NullReading& posterior,
                                    const Measure& whole, int64_t coordinate,
                                    double center, Work& work) {
  if (!prior.law) return false;
  if (const auto* draws = As<DrawsNode>(whole); draws && !draws->pooled) {
    const Sample& sample = *draws->sample;
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(static_cast<double>(sample.values.rows) / 4));
    return DrawsShowOtherSupport(sample, draws->columns[coordinate],
                                 SupportOf(*prior.law), center);
  }
  if (!posterior.law) return false;
  LOCALMASS_ASSIGN_OR_RETURN(const bool is_wider,
                             HasMassOutside(*posterior.law, *prior.law, work));
  // Data may narrow a support too, but far less often than a forgotten bound.
  if (is_wider) return true;
  return HasMassOutside(*prior.law, *posterior.law, work);
}

}  // namespace localmass::core
