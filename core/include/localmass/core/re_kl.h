#ifndef LOCALMASS_CORE_RE_KL_H_
#define LOCALMASS_CORE_RE_KL_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/answer.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// One direction on one ball B, written here for D(q || p). The bounds allow for
// the divergence's error.
struct DirectedReKl {
  // What exists only where p(B) > 0.
  struct Normalized {
    double log_divergence = 0;  // log(D / p(B))
    double relative_bound = 0;  // On |1 - q(B) / p(B)|.
    double ratio_lower = 0;     // The sharp interval for q(B) / p(B).
    double ratio_upper = 0;
  };

  double log_divergence = 0;
  double relative_error = 0;      // Of the divergence.
  double singular_part = 0;       // What q's mass outside p's reach adds to D.
  double log_absolute_bound = 0;  // On |q(B) - p(B)|.
  std::optional<Normalized> normalized;
  bool from_cells = false;  // With draws: D estimates a lower bound.
};

struct ReKlAtRadius {
  double radius = 0;
  BallMass target;
  BallMass approximation;
  DirectedReKl approximation_to_target;    // D(q || p)
  DirectedReKl target_to_approximation;    // D(p || q)
  std::optional<Estimate> log_mass_ratio;  // log(q(B) / p(B)), unless 0 / 0.
};

// The approximation's local scale against the target's, as r -> 0.
enum class ScaleOrder { kSame, kThinner, kThicker, kUndetermined };

struct ReKlBounds {
  std::vector<ReKlAtRadius> balls;  // In the order of the radii.
  ScaleOrder order = ScaleOrder::kUndetermined;
  Basis basis = Basis::kDerived;
  // Limits of the normalised divergences as r -> 0, where they are known.
  std::optional<double> approximation_to_target_limit;
  std::optional<double> target_to_approximation_limit;
  // The limit of log(q(B) / p(B)), where it is finite.
  std::optional<Estimate> log_density_ratio;
  std::vector<std::string> derivation;  // Its last line is the conclusion.
  std::string method;
  std::vector<Warning> warnings;
};

// Whether the approximation q keeps the target p's mass in each ball. `alpha`
// lies in (0, 1], and 1 is the KL limit. UNIMPLEMENTED where no method serves
// the pair.
absl::StatusOr<ReKlBounds> ComputeReKlBounds(const Measure& target,
                                             const Measure& approximation,
                                             const Balls& balls,
                                             double alpha = 0.5,
                                             const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_RE_KL_H_
