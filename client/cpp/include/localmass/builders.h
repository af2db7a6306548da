// Builds measures and balls from numbers, containers and Eigen types. Nothing
// is checked here: the service refuses bad input and names the field.

#ifndef LOCALMASS_BUILDERS_H_
#define LOCALMASS_BUILDERS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "localmass/v1/common.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/measure.pb.h"

namespace localmass {

// One value for all coordinates, or a value for each: a number, a braced list,
// a standard container, or an Eigen vector or vector expression.
class Numbers {
 public:
  // NOLINTBEGIN(google-explicit-constructor): converting is this type's job.
  Numbers(double value) : values_{value} {}
  Numbers(std::initializer_list<double> values) : values_(values) {}

  template <typename Range>
  requires requires(const Range& range) { static_cast<double>(*range.begin()); }
  Numbers(const Range& range) {
    if constexpr (requires { range.eval(); }) {
      const auto& evaluated = range.eval();
      values_.assign(evaluated.begin(), evaluated.end());
    } else {
      values_.assign(range.begin(), range.end());
    }
  }
  // NOLINTEND(google-explicit-constructor)

  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::vector<double> values_;
};

// Copies an Eigen matrix or matrix expression, in either storage order.
template <typename EigenMatrix>
v1::Matrix ToMatrix(const EigenMatrix& expression) {
  const auto& source = expression.eval();
  v1::Matrix matrix;
  matrix.set_rows(source.rows());
  matrix.set_columns(source.cols());
  for (int64_t row = 0; row < source.rows(); ++row) {
    for (int64_t column = 0; column < source.cols(); ++column) {
      matrix.add_values(source(row, column));
    }
  }
  return matrix;
}

namespace internal {
// Fills the first fields of that kind's message, in order.
v1::Measure OfFamily(int kind, std::initializer_list<const Numbers*> lists);
}  // namespace internal

// Families with independent coordinates; see measure.proto for each.
inline v1::Measure Normal(const Numbers& loc, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kNormal, {&loc, &scale});
}
// A scale of 0 gives an atom at its loc.
inline v1::Measure NormalOrAtom(const Numbers& loc, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kNormalOrAtom, {&loc, &scale});
}
inline v1::Measure Laplace(const Numbers& loc, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kLaplace, {&loc, &scale});
}
inline v1::Measure Cauchy(const Numbers& loc, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kCauchy, {&loc, &scale});
}
inline v1::Measure Horseshoe(const Numbers& loc, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kHorseshoe, {&loc, &scale});
}
inline v1::Measure LogNormal(const Numbers& loc, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kLogNormal, {&loc, &scale});
}
inline v1::Measure StudentT(const Numbers& dof, const Numbers& loc,
                            const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kStudentT, {&dof, &loc, &scale});
}
inline v1::Measure Uniform(const Numbers& lower, const Numbers& upper) {
  return internal::OfFamily(v1::Measure::kUniform, {&lower, &upper});
}
inline v1::Measure Gamma(const Numbers& shape, const Numbers& rate) {
  return internal::OfFamily(v1::Measure::kGamma, {&shape, &rate});
}
inline v1::Measure Beta(const Numbers& alpha, const Numbers& beta) {
  return internal::OfFamily(v1::Measure::kBeta, {&alpha, &beta});
}
inline v1::Measure HalfNormal(const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kHalfNormal, {&scale});
}
inline v1::Measure HalfCauchy(const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kHalfCauchy, {&scale});
}
inline v1::Measure HalfStudentT(const Numbers& dof, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kHalfStudentT, {&dof, &scale});
}
inline v1::Measure Exponential(const Numbers& rate) {
  return internal::OfFamily(v1::Measure::kExponential, {&rate});
}
inline v1::Measure InverseGamma(const Numbers& shape, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kInverseGamma, {&shape, &scale});
}
inline v1::Measure LogUniform(const Numbers& lower, const Numbers& upper) {
  return internal::OfFamily(v1::Measure::kLogUniform, {&lower, &upper});
}
v1::Measure SpikeAndSlab(const Numbers& spike_weight, v1::Measure slab);
inline v1::Measure HardConcrete(const Numbers& logit, const Numbers& scale) {
  return internal::OfFamily(v1::Measure::kHardConcrete, {&logit, &scale});
}

v1::Measure Atom(const Numbers& location);
v1::Measure Radial(const Numbers& center, double exponent,
                   double log_exponent = 0, double max_radius = 1);
v1::Measure GaussianFromCovariance(const Numbers& mean, v1::Matrix covariance);
v1::Measure GaussianFromPrecision(const Numbers& mean, v1::Matrix precision);
v1::Measure GaussianFromFactor(const Numbers& mean, v1::Matrix factor);
// The matrix is diag(diagonal) + factor * middle * factor', and without a
// middle it is the identity.
v1::Measure GaussianFromLowRankCovariance(
    const Numbers& mean, const Numbers& diagonal, v1::Matrix factor,
    std::optional<v1::Matrix> middle = std::nullopt);
v1::Measure GaussianFromLowRankPrecision(
    const Numbers& mean, const Numbers& diagonal, v1::Matrix factor,
    std::optional<v1::Matrix> middle = std::nullopt);

v1::Measure Mixture(const Numbers& weights,
                    std::vector<v1::Measure> components);
v1::Measure Product(std::vector<v1::Measure> factors);
// Conditions each coordinate on lower <= x <= upper. An empty end is infinite.
v1::Measure Truncated(v1::Measure measure, const Numbers& lower,
                      const Numbers& upper = {});
// A law on the line, of which WithDimension gives each coordinate its own copy.
v1::Measure Independent(v1::Measure law);

// A sample with one draw in each row, chain after chain. Without
// `chain_lengths` it is one chain.
v1::Measure Draws(v1::Matrix values,
                  const std::vector<int64_t>& chain_lengths = {},
                  const Numbers& log_weights = {});

// The law of a coordinate picked at random.
v1::Measure Pooled(v1::Measure measure);
v1::Measure Marginal(v1::Measure measure,
                     const std::vector<int64_t>& coordinates);
// The law of the sum of the coordinates, each times its weight.
v1::Measure Contrast(v1::Measure measure, const Numbers& weights);
// The joint law of named formulas of the measure's variables, such as
// {{"d", "b[0] - b[1]"}}. Without variables, the coordinates are w[0] and so
// on.
v1::Measure Derived(
    v1::Measure measure,
    const std::vector<std::pair<std::string, std::string>>& quantities);

// The model whose functions are CallOptions::models[model]. `start` is draws,
// or empty. Its points lie inside the bounds, and it adds no Jacobian.
v1::Measure LogDensity(int64_t dimension, v1::Measure start = {},
                       const Numbers& lower = {}, const Numbers& upper = {},
                       uint32_t model = 0);

// The prior times the factors, normalised; see measure.proto for each factor.
v1::Measure Posterior(v1::Measure prior, std::vector<v1::Factor> factors);
v1::Factor GaussianRegression(v1::Matrix design, const Numbers& response,
                              double noise_scale = 1);
v1::Factor LogisticRegression(v1::Matrix design, const Numbers& response);
v1::Factor PoissonRegression(v1::Matrix design, const Numbers& response);
v1::Factor Formula(const std::string& log_likelihood,
                   const std::vector<std::string>& parameters,
                   const std::vector<std::string>& columns = {},
                   v1::Matrix data = {});
v1::Factor PowerLog(const Numbers& center, double power, double log_power = 0);
// These keep normal . w >= offset, and expression >= 0. A positive temperature
// softens them.
v1::Factor HalfSpace(const Numbers& normal, double offset,
                     double temperature = 0);
v1::Factor Inequality(const std::string& expression,
                      const std::vector<std::string>& parameters,
                      double temperature = 0);

// Losses, for a learning coefficient. `scale` only confines the sampler.
v1::Loss FormulaLoss(const std::string& formula,
                     const std::vector<std::string>& parameters,
                     double scale = 1);
// Minus the log density that CallOptions::models[model] evaluates.
v1::Loss ModelLoss(int64_t dimension, double scale = 1, uint32_t model = 0);

// Names the next coordinates, for an audit to match and report them by. Without
// a shape it is one coordinate.
void AddVariable(v1::Measure& measure, const std::string& name,
                 const std::vector<int64_t>& shape = {});

// Stretches one-value parameters to `dimension` coordinates.
v1::Measure WithDimension(v1::Measure measure, int64_t dimension);

// Euclidean balls around one center.
v1::Balls BallsAt(const Numbers& center, const Numbers& radii);

// `count` radii in a constant ratio, from exactly `first` to exactly `last`.
std::vector<double> GeometricRadii(double first, double last, int count);

}  // namespace localmass

#endif  // LOCALMASS_BUILDERS_H_
