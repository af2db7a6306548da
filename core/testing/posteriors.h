#ifndef CORE_TESTING_POSTERIORS_H_
#define CORE_TESTING_POSTERIORS_H_

#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/testing/chance.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

inline Formula OnLine(std::string text) { return {std::move(text), {"w"}}; }
inline Formula OnPlane(std::string text) {
  return {std::move(text), {"u", "v"}};
}

// A linear regression whose predictors are correlated.
inline Regression RandomRegression(int64_t rows, int64_t dimension,
                                   Chance& chance) {
  Regression regression{.design = {rows, dimension}};
  for (int64_t row = 0; row < rows; ++row) {
    const double shared = chance.Between(-1, 1);
    double mean = 0;
    for (int64_t j = 0; j < dimension; ++j) {
      const double x = regression.design.values.emplace_back(
          shared + chance.Between(-1.5, 1.5));
      mean += x * std::cos(j);
    }
    regression.response.push_back(mean + chance.Between(-1.7, 1.7));
  }
  return regression;
}

// The same likelihood, in a form that has to be sampled.
inline Formula AsFormula(const Regression& regression) {
  const auto [rows, dimension, values] = regression.design;
  Formula formula{.data = {rows, dimension + 1}};
  std::string predictor;
  for (int64_t j = 0; j < dimension; ++j) {
    formula.parameters.push_back(absl::StrCat("w", j));
    formula.columns.push_back(absl::StrCat("x", j));
    absl::StrAppend(&predictor, j > 0 ? " + " : "", "w", j, " * x", j);
  }
  formula.columns.emplace_back("y");
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t j = 0; j < dimension; ++j)
      formula.data.values.push_back(values[row * dimension + j]);
    formula.data.values.push_back(regression.response[row]);
  }
  const std::array<const char*, 3> calls = {
      "normal_lpdf", "bernoulli_logit_lpmf", "poisson_log_lpmf"};
  formula.log_likelihood =
      absl::StrCat(calls[regression.family], "(y, ", predictor,
                   regression.family == Regression::kGaussian ? ", 1)" : ")");
  return formula;
}

// A likelihood with two far modes, and the mixture that it makes of a prior
// N(0, 4 I): each bell N(m, s^2) becomes N(4 m / (4 + s^2), 4 s^2 / (4 + s^2)).
struct TwoModes {
  static Formula Likelihood() {
    return OnPlane(
        "log_mix(0.3, normal_lpdf(u, 3, 0.2) + normal_lpdf(v, 1, 0.2),"
        " normal_lpdf(u, -2, 0.1) + normal_lpdf(v, -2, 0.1))");
  }
  static Measure Exact() {
    Values weights;
    std::vector<Measure> components;
    for (const auto& [weight, u, v, scale] :
         {std::array{0.3, 3.0, 1.0, 0.2}, std::array{0.7, -2.0, -2.0, 0.1}}) {
      const double spread = 4 + scale * scale;
      weights.push_back(weight * std::exp(-(u * u + v * v) / (2 * spread)) /
                        spread);
      components.push_back(*Normal({4 * u / spread, 4 * v / spread},
                                   {2 * scale / std::sqrt(spread)}));
    }
    return *Mixture(weights, components);
  }
};

}  // namespace localmass::core

#endif  // CORE_TESTING_POSTERIORS_H_
