#ifndef LOCALMASS_CORE_MODEL_H_
#define LOCALMASS_CORE_MODEL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/answer.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

struct ModelOptions {
  std::optional<Factor> held_out;  // The same likelihood on other rows.
  // Finds only the MAP and the Laplace approximation, for any factors.
  bool laplace_only = false;
  std::vector<std::string> parameters;  // The coordinates' names in warnings.
  // Whether to find the tempered criteria. Absent: where the model is singular.
  std::optional<bool> temper;
};

// Mean negative log densities per observation. E is the posterior mean.
struct Losses {
  Estimate training;                       // -log E p(row)
  Estimate cross_validation;               // log E [1 / p(row)]
  Estimate waic;                           // training + Var log p(row)
  std::optional<Estimate> generalization;  // training, on the held-out rows
};

// Mean negative log-likelihoods per observation, at one estimate.
struct PlugInLosses {
  Estimate training;
  std::optional<Estimate> generalization;
  std::optional<Estimate> expected_generalization;  // training + tr(I J^-1) / n
};

// One estimate of the parameters.
struct PointEstimate {
  Values point;
  std::optional<PlugInLosses> losses;
};

struct FreeEnergyExpansion {
  double Total() const { return fit + dimension + curvature + prior; }

  double fit = 0;        // n L(w*)
  double dimension = 0;  // (d / 2) log(n / 2 pi)
  double curvature = 0;  // (1 / 2) log det J
  double prior = 0;      // Minus the prior's log density at w*.
};

// What holds for large n in a regular model. L is the mean negative
// log-likelihood, and w* its minimiser.
struct Asymptotics {
  Matrix hessian;           // J, of L at w*.
  Matrix score_covariance;  // I
  double trace_ratio = 0;   // tr(I J^-1)
  std::optional<double> trace_ratio_standard_error;
  FreeEnergyExpansion free_energy;
  Losses losses;
};

// The Gaussian at the MAP.
struct LaplaceApproximation {
  Matrix covariance;
  double free_energy = 0;
  std::optional<Estimate> hellinger_squared;  // From the posterior.
};

// What tempering the likelihood shows. model.proto has the definitions.
struct TemperedCriteria {
  Estimate wbic;
  Estimate effective_learning_coefficient;
  Estimate singular_fluctuation;
};

// One parameter's marginal posterior.
struct MarginalSummary {
  // The 2.5% and 97.5% quantiles: the ends of the central 95% credible
  // interval.
  Estimate lower;
  Estimate upper;
  Estimate median;
  Estimate probability_positive;  // P(w > 0)
};

// A part is absent where it does not exist or could not be found, and a warning
// says why. Intervals hold the computation's error, not the data's.
struct ModelAnalysis {
  std::optional<bool> regular;
  std::optional<Asymptotics> asymptotics;  // Only if regular.
  std::optional<PointEstimate> maximum_likelihood;
  std::optional<PointEstimate> maximum_a_posteriori;
  std::optional<LaplaceApproximation> laplace;
  std::optional<PointEstimate> posterior_mean;
  Values posterior_mean_error;  // Half the width of each 95% interval.
  Values posterior_standard_deviation;
  std::optional<Estimate> free_energy;
  std::optional<Losses> losses;
  int64_t observations = 0;
  int64_t held_out_observations = 0;
  std::string method;
  std::vector<Warning> warnings;
  std::optional<TemperedCriteria> tempered;
  // For a log density with constraints: `laplace` is a law of the unconstrained
  // points, with this mean, and the MAP is that mean's image.
  std::optional<Values> unconstrained_mode;
  // For each coordinate. Empty where the posterior was not integrated.
  std::vector<MarginalSummary> marginals;
};

// Exactly one factor must have data: a regression, or a formula with columns.
// Hard constraints bound the parameters, and the other factors count as part of
// the prior. A measure from FromLogDensity, with no factors, is a whole model.
// docs/models.md has the definitions and the warnings.
absl::StatusOr<ModelAnalysis> AnalyzeModel(const Measure& prior,
                                           std::vector<Factor> factors,
                                           ModelOptions options = {},
                                           const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_MODEL_H_
