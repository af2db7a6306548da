#ifndef CORE_TESTING_POSTERIORS_H_
#define CORE_TESTING_POSTERIORS_H_

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/testing/chance.h"
#include "localmass/core/ball_mass.h"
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

// A centred hierarchy: y[j] ~ N(t[j], 10), t[j] ~ N(mu, tau) and mu ~ N(0, 5).
// The prior of each t[j] is N(0, 50), which the formula divides out again.
struct CentredHierarchy {
  CentredHierarchy(int groups, double spread, Chance& chance) {
    for (int j = 0; j < groups; ++j) {
      // The sum of three uniforms is near enough to a normal.
      const double z =
          chance.Between(-1, 1) + chance.Between(-1, 1) + chance.Between(-1, 1);
      y.push_back(std::round(4 + std::hypot(10, spread) * z));
    }
  }

  Measure Prior(const Measure& of_tau) const {
    return *Product({*Normal({0}, {5}), of_tau,
                     *WithDimension(*Normal({0}, {50}), std::ssize(y))});
  }

  Formula Likelihood() const {
    Formula formula{"0", {"mu", "tau"}};
    for (size_t j = 0; j < y.size(); ++j) {
      const std::string& t =
          formula.parameters.emplace_back(absl::StrCat("t", j));
      absl::StrAppend(&formula.log_likelihood, " + normal_lpdf(", y[j], ", ", t,
                      ", 10) + normal_lpdf(", t, ", mu, tau) - normal_lpdf(", t,
                      ", 0, 50)");
    }
    return formula;
  }

  // A cube so small that its mass is its volume times the density, and so shows
  // the normaliser.
  Balls TinyCube() const {
    Values center(y.size() + 2, 4);
    center[1] = 5;
    return {center, {1e-7}, Norm::kMaximum};
  }

  // With mu and the t[j] integrated in closed form, and log tau by trapezoids.
  double LogMassOfTinyCube(
      const std::function<double(double)>& density_of_tau) const {
    const auto log_normal = [](double x, double scale) {
      return -x * x / (2 * scale * scale) -
             std::log(scale * std::sqrt(2 * std::numbers::pi));
    };
    const auto n = static_cast<double>(y.size());
    double log_mass = log_normal(4, 5) + std::log(density_of_tau(5)) +
                      n * log_normal(0, 5) + (n + 2) * std::log(2e-7);
    double sum = 0;
    for (const double each : y) {
      log_mass += log_normal(each - 4, 10);
      sum += each;
    }
    constexpr double kStep = 0.02;
    double normaliser = 0;
    for (int i = -15000; i < 400; ++i) {
      const double tau = std::exp(i * kStep);
      const double variance = 100 + tau * tau;
      double log = 25 * sum * sum / (2 * variance * (variance + 25 * n)) -
                   std::log1p(25 * n / variance) / 2;
      for (const double each : y) log += log_normal(each, std::sqrt(variance));
      normaliser += kStep * tau * density_of_tau(tau) * std::exp(log);
    }
    return log_mass - std::log(normaliser);
  }

  Values y;
};

// A prior of a hierarchy's scale, with its density written out.
struct ScalePrior {
  static ScalePrior OfGamma(double shape, double rate) {
    return {absl::StrCat("gamma(", shape, ", ", rate, ")"),
            *Gamma({shape}, {rate}), [=](double x) {
              return std::pow(rate * x, shape) * std::exp(-rate * x) /
                     (x * std::tgamma(shape));
            }};
  }
  static ScalePrior OfLogNormal(double loc, double scale) {
    return {absl::StrCat("log_normal(", loc, ", ", scale, ")"),
            *LogNormal({loc}, {scale}), [=](double x) {
              const double z = (std::log(x) - loc) / scale;
              return std::exp(-z * z / 2) /
                     (x * scale * std::sqrt(2 * std::numbers::pi));
            }};
  }

  std::string name;
  Measure measure;
  std::function<double(double)> density;
};

}  // namespace localmass::core

#endif  // CORE_TESTING_POSTERIORS_H_
