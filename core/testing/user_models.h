// Models that only a function defines, and whose marginals are known.
#ifndef CORE_TESTING_USER_MODELS_H_
#define CORE_TESTING_USER_MODELS_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/numerics/hashed_random.h"
#include "core/numerics/special_functions.h"
#include "localmass/core/draws.h"
#include "localmass/core/log_density.h"

namespace localmass::core {

inline double NormalAbove(double z) {
  return std::erfc(z / std::numbers::sqrt2) / 2;
}

// Returns the log density at one point, and fills in the gradient.
using PointFunction =
    std::function<double(const double* point, double* gradient)>;

inline UserModel ModelOf(int64_t dimension, PointFunction function) {
  return {
      .dimension = dimension,
      .evaluate = [dimension, function = std::move(function)](
                      absl::Span<const double> points, absl::Span<double> logs,
                      absl::Span<double> gradients) {
        for (size_t i = 0; i < logs.size(); ++i)
          logs[i] = function(&points[i * dimension], &gradients[i * dimension]);
        return absl::OkStatus();
      }};
}

inline Measure CoordinateOf(UserModel model, int64_t coordinate = 0) {
  return Marginal(FromLogDensity(std::move(model)).value(), {coordinate})
      .value();
}

// Independent normal draws, as a mean-field fit gives.
inline Matrix MeanFieldRows(const Values& means, const Values& scales,
                            int64_t rows, uint64_t seed) {
  HashedRandom random(seed);
  Matrix draws{rows, std::ssize(means)};
  for (int64_t row = 0; row < rows; ++row) {
    for (size_t j = 0; j < means.size(); ++j)
      draws.values.push_back(means[j] +
                             scales[j] * NormalQuantile(random.Uniform()));
  }
  return draws;
}

// Neal's: the first coordinate is N(0, 3), and is the others' log variance.
inline UserModel NealsFunnel(int64_t dimension) {
  return ModelOf(dimension, [dimension](const double* x, double* gradient) {
    const double precision = std::exp(-x[0]);
    const auto others = static_cast<double>(dimension - 1);
    double squares = 0;
    for (int64_t j = 1; j < dimension; ++j) {
      squares += precision * x[j] * x[j];
      gradient[j] = -precision * x[j];
    }
    gradient[0] = -x[0] / 9 + (squares - others) / 2;
    return -x[0] * x[0] / 18 - (squares + others * x[0]) / 2;
  });
}

// Each coordinate is N(0, 1), and has this correlation with the one before.
inline UserModel Autoregression(int64_t dimension, double correlation) {
  return ModelOf(dimension, [=](const double* x, double* gradient) {
    const double variance = 1 - correlation * correlation;
    double log = -x[0] * x[0] / 2;
    gradient[0] = -x[0];
    for (int64_t j = 1; j < dimension; ++j) {
      const double residual = x[j] - correlation * x[j - 1];
      log -= residual * residual / variance / 2;
      gradient[j] = -residual / variance;
      gradient[j - 1] += correlation * residual / variance;
    }
    return log;
  });
}

// Isotropic, with 3 degrees of freedom.
inline UserModel MultivariateT(int64_t dimension) {
  return ModelOf(dimension, [dimension](const double* x, double* gradient) {
    const double power = 3.0 + static_cast<double>(dimension);
    const double base = std::inner_product(x, x + dimension, x, 3.0);
    for (int64_t j = 0; j < dimension; ++j) gradient[j] = -power * x[j] / base;
    return -power / 2 * std::log(base);
  });
}

// Rubin's eight schools, centred: tau, mu, and the eight effects.
class EightSchools {
 public:
  static UserModel Model() {
    UserModel model = ModelOf(10, [](const double* x, double* gradient) {
      const double tau = x[0];
      double log =
          -std::log(25 + tau * tau) - x[1] * x[1] / 50 - 8 * std::log(tau);
      gradient[0] = -2 * tau / (25 + tau * tau) - 8 / tau;
      gradient[1] = -x[1] / 25;
      for (size_t j = 0; j < kEffects.size(); ++j) {
        const double own = (x[j + 2] - x[1]) / tau;
        const double miss = (kEffects[j] - x[j + 2]) / kErrors[j];
        log -= (own * own + miss * miss) / 2;
        gradient[0] += own * own / tau;
        gradient[1] += own / tau;
        gradient[j + 2] = miss / kErrors[j] - own / tau;
      }
      return log;
    });
    model.lower.assign(10, -kInfinity);
    model.lower[0] = 0;
    model.variables = {{"tau"}, {"mu"}, {"theta", {8}}};
    return model;
  }

  // Much as ADVI's are: they stay out of the funnel.
  static Measure MeanFieldDraws(uint64_t seed) {
    Values means(10, 4.5);
    Values scales(10, 4.5);
    means[0] = 1.7;
    scales[0] = 0.25;
    scales[1] = 1.8;
    Matrix draws = MeanFieldRows(means, scales, 1000, seed);
    for (size_t i = 0; i < draws.values.size(); i += 10)
      draws.values[i] = std::exp(draws.values[i]);
    return DrawsFrom({DrawsKind::kIndependent}, std::move(draws)).value();
  }

  // The rest integrate mu and the effects in closed form, and tau by the
  // midpoint rule.
  static double TauBelow(double limit) {
    return Sum(limit, [](double, double) { return 1.0; }) / Total();
  }
  static double MuBelow(double limit) {
    return Sum(kLargestTau,
               [&](double mean, double precision) {
                 return std::erfc((mean - limit) * std::sqrt(precision / 2)) /
                        2;
               }) /
           Total();
  }

 private:
  static constexpr std::array kEffects = {28.0, 8.0, -3.0, 7.0,
                                          -1.0, 1.0, 18.0, 12.0};
  static constexpr std::array kErrors = {15.0, 10.0, 16.0, 11.0,
                                         9.0,  11.0, 10.0, 18.0};
  static constexpr double kLargestTau = 200;

  static double Total() {
    return Sum(kLargestTau, [](double, double) { return 1.0; });
  }

  // Of tau's density times a function of mu's conditional mean and precision.
  static double Sum(double limit,
                    const std::function<double(double, double)>& function) {
    constexpr int kPoints = 4000;
    double sum = 0;
    for (int i = 0; i < kPoints; ++i) {
      const double tau = (i + 0.5) * limit / kPoints;
      double precision = 1.0 / 25;
      double pull = 0;
      double log = 0;
      for (size_t j = 0; j < kEffects.size(); ++j) {
        const double variance = tau * tau + kErrors[j] * kErrors[j];
        precision += 1 / variance;
        pull += kEffects[j] / variance;
        log -= (kEffects[j] * kEffects[j] / variance + std::log(variance)) / 2;
      }
      sum += std::exp(log + pull * pull / precision / 2) /
             std::sqrt(precision) / (25 + tau * tau) *
             function(pull / precision, precision);
    }
    return sum * limit / kPoints;
  }
};

}  // namespace localmass::core

#endif  // CORE_TESTING_USER_MODELS_H_
