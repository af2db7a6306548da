#ifndef CORE_TESTING_MODELS_H_
#define CORE_TESTING_MODELS_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "core/testing/chance.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

inline double NormalDraw(Chance& chance) {
  const double length = std::sqrt(-2 * std::log(chance.Between(1e-300, 1)));
  return length * std::cos(chance.Between(0, 2 * std::numbers::pi));
}

inline double ResponseAt(Regression::Family family, double predictor,
                         Chance& chance) {
  if (family == Regression::kGaussian) return predictor + NormalDraw(chance);
  if (family == Regression::kLogistic)
    return chance.Between(0, 1) * (1 + std::exp(-predictor)) < 1 ? 1 : 0;
  int arrivals = -1;
  double time = 0;
  for (; time < std::exp(predictor); ++arrivals)
    time -= std::log(chance.Between(1e-300, 1));
  return arrivals;
}

// Rows from the model with these weights, of which the first is an intercept.
inline Regression Simulated(Regression::Family family, const Values& weights,
                            int64_t rows, Chance& chance) {
  Regression regression{family, {rows, std::ssize(weights)}};
  for (int64_t row = 0; row < rows; ++row) {
    double predictor = 0;
    for (size_t j = 0; j < weights.size(); ++j) {
      predictor += weights[j] * regression.design.values.emplace_back(
                                    j == 0 ? 1 : chance.Between(-1.5, 2));
    }
    regression.response.push_back(ResponseAt(family, predictor, chance));
  }
  return regression;
}

inline double LogLikelihoodOfRow(const Regression& regression, size_t row,
                                 const Values& w) {
  double predictor = 0;
  for (size_t j = 0; j < w.size(); ++j)
    predictor += w[j] * regression.design.values[row * w.size() + j];
  const double y = regression.response[row];
  if (regression.family == Regression::kLogistic)
    return -std::log1p(std::exp((1 - 2 * y) * predictor));
  if (regression.family == Regression::kPoisson)
    return y * predictor - std::exp(predictor) - std::log(std::tgamma(y + 1));
  return -(y - predictor) * (y - predictor) / 2 -
         std::log(2 * std::numbers::pi) / 2;
}

// A formula over one column, y.
inline Formula OverValues(std::string text, std::vector<std::string> parameters,
                          const Values& y) {
  return {std::move(text), std::move(parameters), {"y"}, {std::ssize(y), 1, y}};
}

// A posterior as weighted points, from which every average is a plain sum.
class GridPosterior {
 public:
  using Function = std::function<double(const Values&)>;

  // `mass` is the prior's, times the likelihood.
  void Add(Values point, double mass) {
    total_ += mass;
    points_.emplace_back(std::move(point), mass);
  }

  double FreeEnergy() const { return -std::log(total_); }

  double Mean(const Function& function) const {
    double sum = 0;
    for (const auto& [point, mass] : points_) {
      if (mass > 1e-20 * total_) sum += mass * function(point);
    }
    return sum / total_;
  }

  double Variance(const Function& function) const {
    const double mean = Mean(function);
    return Mean(
        [&](const Values& w) { return std::pow(function(w) - mean, 2); });
  }

 private:
  std::vector<std::pair<Values, double>> points_;
  double total_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_TESTING_MODELS_H_
