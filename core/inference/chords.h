#ifndef CORE_INFERENCE_CHORDS_H_
#define CORE_INFERENCE_CHORDS_H_

#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/inference/importance.h"

namespace localmass::core {

// Integrates functions of smooth log densities over many balls around the
// origin at once, by a spherical-radial rule (Monahan and Genz, 1997). Only the
// directions are sampled. On the chord in each, a few values give a polynomial
// for each log density, and Gauss's rule on those gives every ball.
class Chords {
 public:
  // From each log density at some nodes, less its value at the origin, to the
  // values there of some non-negative functions. All lists are padded alike.
  using Integrands =
      std::function<std::vector<Values>(std::vector<Values> logs)>;

  // Takes those radii over which the log densities change little, and can be
  // interpolated to within `accuracy`. Absent where there are none. The
  // densities must outlive the result.
  static absl::StatusOr<std::optional<Chords>> Plan(
      std::vector<const LogDensity*> densities, absl::Span<const double> radii,
      double accuracy, Work& work);

  // The places in `radii` of those that were taken.
  const std::vector<size_t>& balls() const { return balls_; }
  const Values& logs_at_origin() const { return logs_at_origin_; }
  // What interpolation may add to a log density within one of them.
  double InterpolationError(size_t ball) const;

  // Result f * balls().size() + k is that of function f over ball k. Each is
  // multiplied by the exponential of its entry in `log_factors`. There are no
  // results if a chord proves much rougher than the plan allows for.
  absl::StatusOr<std::vector<Scaled>> Integrate(const Integrands& integrands,
                                                const Values& log_factors,
                                                Values log_controls, Goal goal,
                                                Work& work) const;

 private:
  Chords() = default;

  // For each density, a column for each direction, with its values at `count`
  // Chebyshev points.
  absl::StatusOr<std::vector<Values>> ValuesOnChords(const Points& directions,
                                                     int count,
                                                     Work& work) const;
  absl::StatusOr<bool> ChooseDegree(double accuracy, Work& work);
  void PlaceNodes();
  bool AreLikeThePilots(const Values& values) const;

  std::vector<const LogDensity*> densities_;
  Values logs_at_origin_;
  MixtureProposal directions_;
  std::vector<size_t> balls_;
  Values radii_;          // Falling.
  double variation_ = 0;  // Of a log density, over the largest ball.
  int points_on_chord_ = 0;
  double interpolation_error_ = 0;
  // From a chord's values to its last two coefficients, and a bound on those.
  Values to_last_terms_;
  double largest_last_terms_ = 0;
  // Each node's Lagrange weights and quadrature weight, and the end of each
  // ball's nodes.
  Values interpolation_;
  Values weights_;
  std::vector<size_t> ends_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_CHORDS_H_
