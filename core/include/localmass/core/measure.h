#ifndef LOCALMASS_CORE_MEASURE_H_
#define LOCALMASS_CORE_MEASURE_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/context.h"

namespace localmass::core {

struct MeasureNode;

// An immutable probability measure on R^d. Copies are cheap and threads may
// share one. Make it with the functions below, which refuse bad input with
// INVALID_ARGUMENT and a message that starts with the parameter's name, as in
// "scale[0] is -1; it must be positive".
class Measure {
 public:
  int64_t dimension() const;

  // For the library's own use: MeasureNode is not part of the interface.
  explicit Measure(std::shared_ptr<const MeasureNode> node)
      : node_(std::move(node)) {}
  const MeasureNode& node() const { return *node_; }

 private:
  std::shared_ptr<const MeasureNode> node_;
};

// One value per independent coordinate, or one value for all of them.
using Values = std::vector<double>;

struct Matrix {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> values;  // Row-major.
};

// Coordinatewise families. An empty loc is 0 and an empty scale is 1.
absl::StatusOr<Measure> Normal(Values loc, Values scale);
absl::StatusOr<Measure> Laplace(Values loc, Values scale);
absl::StatusOr<Measure> Cauchy(Values loc, Values scale);
absl::StatusOr<Measure> Horseshoe(Values loc, Values scale);
// The parameters are those of log x.
absl::StatusOr<Measure> LogNormal(Values loc, Values scale);
absl::StatusOr<Measure> StudentT(Values dof, Values loc, Values scale);
absl::StatusOr<Measure> Uniform(Values lower, Values upper);
absl::StatusOr<Measure> Gamma(Values shape, Values rate);
absl::StatusOr<Measure> Beta(Values alpha, Values beta);
// The laws of |x|, for a normal, Cauchy or Student's x that is centered on 0.
absl::StatusOr<Measure> HalfNormal(Values scale);
absl::StatusOr<Measure> HalfCauchy(Values scale);
absl::StatusOr<Measure> HalfStudentT(Values dof, Values scale);
// An empty rate is 1.
absl::StatusOr<Measure> Exponential(Values rate);
absl::StatusOr<Measure> InverseGamma(Values shape, Values scale);
// Density proportional to 1 / x between the ends, which are positive.
absl::StatusOr<Measure> LogUniform(Values lower, Values upper);

// Conditions each coordinate on lower <= x <= upper; an empty end is infinite.
// The measure has independent coordinates, or is a known law on the line.
absl::StatusOr<Measure> Truncated(const Measure& measure, Values lower,
                                  Values upper, const Context& context = {});

// A known law on the line, of which WithDimension gives every coordinate its
// own independent copy. Without this, a stretched mixture picks one component
// for all coordinates.
absl::StatusOr<Measure> Independent(const Measure& law,
                                    const Context& context = {});

// Each coordinate is 0 with probability spike_weight, else drawn from the slab:
// a coordinatewise measure, or any measure on the line.
absl::StatusOr<Measure> SpikeAndSlab(Values spike_weight, Measure slab);

struct HardConcreteShape {
  double temperature = 2.0 / 3.0;
  double lower = -0.1;  // At most 0.
  double upper = 1.1;   // At least 1.
};
// scale * clamp(lower + (upper - lower) * s, 0, 1), where
// s = sigmoid((logistic noise + logit) / temperature).
absl::StatusOr<Measure> HardConcrete(Values logit, Values scale,
                                     const HardConcreteShape& shape = {});

// All mass at one point; an empty location is 0.
absl::StatusOr<Measure> Atom(Values location);

// Gaussians; an empty mean is 0. These factorise their matrix, in cubic time.
// The covariance may be singular, the precision may not, and a d x k factor F
// gives the covariance F F'.
absl::StatusOr<Measure> GaussianFromCovariance(Values mean,
                                               const Matrix& covariance,
                                               const Context& context = {});
absl::StatusOr<Measure> GaussianFromPrecision(Values mean,
                                              const Matrix& precision,
                                              const Context& context = {});
absl::StatusOr<Measure> GaussianFromFactor(Values mean, const Matrix& factor,
                                           const Context& context = {});

// The isotropic law whose ball of radius r <= R = max_radius at `center` has
// mass (r / R)^exponent * (1 + log(R / r))^log_exponent.
absl::StatusOr<Measure> Radial(Values center, double exponent,
                               double log_exponent = 0, double max_radius = 1);

// The weights are positive multiples of the probabilities; empty means equal.
absl::StatusOr<Measure> Mixture(std::vector<double> weights,
                                std::vector<Measure> components);

// Independent factors, whose coordinates follow one another.
absl::StatusOr<Measure> Product(std::vector<Measure> factors);

// A sample from an unknown measure, a draw in each row. `log_weights` is empty
// or has one for each row. `chain_lengths` splits the rows; empty is one chain.
// Draws can be pooled or cut down to a marginal, but not combined otherwise.
absl::StatusOr<Measure> Draws(Matrix values, Values log_weights = {},
                              std::vector<int64_t> chain_lengths = {});

// The law, on the line, of a coordinate picked at random.
absl::StatusOr<Measure> Pooled(const Measure& whole,
                               const Context& context = {});

// The joint law of these coordinates, which count from 0, in this order. For a
// posterior with no closed form, this and Pooled give weighted draws.
absl::StatusOr<Measure> Marginal(const Measure& measure,
                                 const std::vector<int64_t>& coordinates,
                                 const Context& context = {});

// Stretches one-value parameters to `dimension` coordinates, without copying
// them. A measure that has that dimension already comes back as it is.
absl::StatusOr<Measure> WithDimension(const Measure& measure,
                                      int64_t dimension);

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_MEASURE_H_
