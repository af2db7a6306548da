#ifndef CORE_BAYES_READING_H_
#define CORE_BAYES_READING_H_

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "core/family/line_measure.h"
#include "core/null_draws/null_draws.h"

namespace localmass::core {

// One parameter lies within `radius` of `center`, or at it if the radius is 0.
struct NullHypothesis {
  bool IsPoint() const { return radius == 0; }

  double center = 0;
  double radius = 0;
};

inline constexpr std::array kSidesOfNull = {Side::kBelow, Side::kAbove};

inline constexpr char kBrokenAtNull[] =
    "The likelihood has a zero, a pole or a jump at the null, as it has where "
    "a scale is 0. Test an interval instead.";

// What the prior or the posterior puts on one null hypothesis.
struct NullReading {
  using Sides = std::array<LocalScale, 2>;  // In the order of kSidesOfNull.

  static NullReading Unknown(std::string reason) {
    return {.weight = {.reason = std::move(reason)}};
  }
  static NullReading OfOdds(double log_odds, double error) {
    if (std::isinf(log_odds)) error = 0;
    return {.weight = {.kind = NullWeight::Kind::kOdds,
                       .log_value = log_odds,
                       .log_lower = log_odds - error,
                       .log_upper = log_odds + error}};
  }
  static NullReading OfSides(const Sides& sides, double error) {
    return {.weight = {.log_value = 0, .log_lower = -error, .log_upper = error},
            .sides = sides};
  }

  bool IsUnknown() const {
    return !weight.log_value && weight.log_lower == -kInfinity &&
           weight.log_upper == kInfinity;
  }
  bool IsOdds() const { return weight.kind == NullWeight::Kind::kOdds; }

  NullWeight weight;
  // At a point without an atom: how the mass vanishes on each side, which the
  // weight then multiplies. Draws alone cannot tell, and give a density.
  std::optional<Sides> sides;
  std::optional<LineMeasure> law;  // The parameter's, where it is known.
  bool is_from_draws = false;
};

}  // namespace localmass::core

#endif  // CORE_BAYES_READING_H_
