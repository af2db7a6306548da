#ifndef LOCALMASS_CORE_POSTERIOR_H_
#define LOCALMASS_CORE_POSTERIOR_H_

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// Independent observations, whose linear predictors are design * w. No
// intercept is added.
struct Regression {
  enum Family { kGaussian, kLogistic, kPoisson };

  Family family = kGaussian;
  Matrix design;
  Values response;
  std::optional<double> noise_scale;  // For kGaussian alone. Default 1.
};

// A log-likelihood, summed over the rows of the data, or taken once where there
// are no columns. docs/posteriors.md has the language.
struct Formula {
  std::string log_likelihood;
  std::vector<std::string> parameters;  // The coordinates' names.
  std::vector<std::string> columns;
  Matrix data;
};

// t^power * log(e + 1 / t)^log_power, with t the distance from `center`.
struct PowerLog {
  Values center;
  double power = 0;
  double log_power = 0;
};

// g(w) = normal . w - offset
struct HalfSpace {
  Values normal;
  double offset = 0;
};

// g(w) = expression
struct Inequality {
  std::string expression;
  std::vector<std::string> parameters;
};

// The indicator of g(w) >= 0, or sigmoid(g(w) / temperature) if that is not 0.
struct Constraint {
  std::variant<HalfSpace, Inequality> set;
  double temperature = 0;
};

using Factor = std::variant<Regression, Formula, PowerLog, Constraint>;

// The prior times the factors, normalised. A one-value prior stretches to the
// factors' dimension, which is at most 64. This finds the normaliser, to the
// context's tolerance, so make a posterior once and ask it many questions.
absl::StatusOr<Measure> Posterior(const Measure& prior,
                                  std::vector<Factor> factors,
                                  const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_POSTERIOR_H_
