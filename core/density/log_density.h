#ifndef CORE_DENSITY_LOG_DENSITY_H_
#define CORE_DENSITY_LOG_DENSITY_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/density/region.h"
#include "core/exec/work.h"
#include "core/numerics/derivatives.h"

namespace localmass::core {

// Points of a density's space: all of one coordinate, then the next.
struct Points {
  Points(size_t count, size_t dimension)
      : count(count), dimension(dimension), values(count * dimension) {}
  explicit Points(absl::Span<const double> point)
      : count(1), dimension(point.size()), values(point.begin(), point.end()) {}

  double& At(size_t point, size_t coordinate) {
    return values[coordinate * count + point];
  }
  double At(size_t point, size_t coordinate) const {
    return values[coordinate * count + point];
  }
  Values Point(size_t point) const;

  size_t count;
  size_t dimension;
  Values values;
};

// Where a mode lies, with its least and its greatest standard deviation.
struct ModeExtent {
  Values point;
  double narrowest = 0;
  double widest = 0;
};

// A point around which the mass is like r^exponent.
struct Pole {
  Values place;
  double exponent = 0;
};

// Where a density is not smooth and positive: the points whose coordinates from
// `first` on are `place`.
struct Singularity {
  enum Kind {
    kCorner,  // A kink, a jump or an edge, with a finite density either side.
    kZero,
    kPole,
    kAtom,
  };

  // Whether each of its coordinates is within `reach` of the point's.
  bool IsNear(const Values& point, const Values& reach) const;
  void MoveOnto(Values& point) const;

  Kind kind = kCorner;
  size_t first = 0;
  Values place;
};

// What a density declares about itself. The defaults suit one of which nothing
// is known, and each declaration lets the methods do less work.
struct DensityTraits {
  // There is no mass outside it.
  CenteredBall ball;
  // The point z stands for origin + unit * z in the user's coordinates. So the
  // points of the smallest balls stay distinct and within range.
  Values origin;
  double unit = 1;

  // It has no formula, and so no kink, funnel or mirror mode but those
  // declared.
  bool has_known_form = false;
  bool has_normal_prior = false;
  bool has_likelihood = true;
  bool has_log_concave_likelihood = false;
  bool has_curved_wall = false;

  // In evaluations, at one point.
  double cost = 1;
  double cost_of_derivatives = 100;
  // How many terms a value sums, which sets its rounding error.
  double summands = 0;
};

class SmoothedLogDensity;

// The logarithm of a density that need not be normalised. Every optimiser and
// sampler sees only this. Its methods may be called from several threads.
class LogDensity {
 public:
  struct ValuesAndMargins {
    Values logs;     // With the hard walls left out.
    Values margins;  // Negative behind a hard wall.
  };

  explicit LogDensity(size_t dimension)
      : traits_{.origin = Values(dimension)} {}
  LogDensity(const LogDensity&) = default;
  LogDensity(LogDensity&&) = default;
  LogDensity& operator=(const LogDensity&) = default;
  LogDensity& operator=(LogDensity&&) = default;
  virtual ~LogDensity() = default;

  size_t dimension() const { return traits_.origin.size(); }
  const DensityTraits& traits() const { return traits_; }

  // kLogZero where there is no mass, and never NaN or +infinity.
  virtual absl::StatusOr<Values> LogDensities(const Points& points,
                                              Work& work) const = 0;
  // May leave out the Hessian, even where the second order is asked for.
  virtual absl::StatusOr<Derivatives> Differentiate(
      absl::Span<const double> point, DerivativeOrder order,
      Work& work) const = 0;

  virtual absl::StatusOr<double> ValueAt(absl::Span<const double> point,
                                         Work& work) const;
  // Of points that follow one another, as their gradients do. Where there is no
  // mass, the gradient means nothing.
  virtual absl::Status ValuesAndGradients(absl::Span<const double> points,
                                          absl::Span<double> logs,
                                          absl::Span<double> gradients,
                                          Work& work) const;
  // Takes differences of gradients where the density gives no Hessian.
  absl::StatusOr<Derivatives> GradientAndHessian(absl::Span<const double> point,
                                                 Work& work) const;

  // The rest is optional, like the traits.

  // The relative rounding error of its arithmetic.
  virtual double Precision() const { return kEpsilon; }
  // The margins lead a sampler to a sliver between walls.
  virtual absl::StatusOr<ValuesAndMargins> WithMargins(const Points& points,
                                                       Work& work) const;
  // For each coordinate, the length of the prior or of the ball.
  virtual Values Scales() const;
  // A law that covers one coordinate's mass, in the user's coordinates.
  virtual LineMeasure PriorOf(size_t coordinate) const;
  // Empty where they have not been sought.
  virtual std::vector<ModeExtent> KnownModes() const { return {}; }
  virtual absl::StatusOr<std::vector<Pole>> Poles(Work& /*work*/) const {
    return std::vector<Pole>();
  }
  // Of the part in which a funnel may hide: the prior's poles make none.
  virtual absl::StatusOr<Derivatives> HessianOfLikelihood(
      absl::Span<const double> point, Work& work) const {
    return GradientAndHessian(point, work);
  }
  // Positive only for a density that is analytic and strictly concave. Over
  // such a length it has no cliff, in any direction, that a polynomial would
  // miss.
  virtual double SmoothLength() const { return 0; }
  // Sorted by their first coordinate, and then by place.
  virtual absl::Span<const Singularity> Singularities() const { return {}; }
  // `typical` points set how soft its walls are at first. It refers to this
  // one.
  virtual std::unique_ptr<SmoothedLogDensity> Smoothed(
      const Points& typical) const;

 protected:
  DensityTraits traits_;
};

// A density that is evaluated one point at a time.
class PointwiseLogDensity : public LogDensity {
 public:
  using LogDensity::LogDensity;

  absl::StatusOr<double> ValueAt(absl::Span<const double> point,
                                 Work& work) const override = 0;
  absl::StatusOr<Values> LogDensities(const Points& points,
                                      Work& work) const final;
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_LOG_DENSITY_H_
