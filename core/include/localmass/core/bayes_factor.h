#ifndef LOCALMASS_CORE_BAYES_FACTOR_H_
#define LOCALMASS_CORE_BAYES_FACTOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/answer.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"
#include "localmass/core/variable.h"

namespace localmass::core {

// bayes_factor.proto defines these fields, and the answer's, in full.
struct BayesFactorOptions {
  // One value for each coordinate of the posterior, one for all, or none for 0.
  Values center;
  Values radius;  // Likewise. 0 is a point null.
  std::vector<Variable> prior_variables;
  std::vector<Variable> posterior_variables;
  // If given, the posterior is its marginal on these coordinates, which every
  // other field then describes. Unlike Marginal, this keeps a Posterior's
  // model.
  std::vector<int64_t> coordinates;
};

enum class Evidence {
  kUndetermined,
  kWeak,
  kModerateForNull,
  kStrongForNull,
  kVeryStrongForNull,
  kExtremeForNull,
  kModerateAgainstNull,
  kStrongAgainstNull,
  kVeryStrongAgainstNull,
  kExtremeAgainstNull,
};

struct BayesFactor {
  int64_t coordinate = 0;  // Of the posterior.
  std::string name;
  std::string label;
  double center = 0;
  double radius = 0;
  // log BF10. Absent where only a bound is known, or nothing.
  std::optional<double> log_bayes_factor;
  double log_lower = 0;  // An end that is not known is infinite.
  double log_upper = 0;
  Evidence evidence = Evidence::kUndetermined;
  bool assumes_one_mode = false;
  std::string reason;  // Why there is no estimate.
};

struct BayesFactors {
  std::vector<BayesFactor> factors;  // In the posterior's order.
  std::vector<std::string> prior_only;
  std::vector<std::string> posterior_only;
  std::string method;
  std::vector<Warning> warnings;
};

// The evidence against a point or an interval null, for each parameter on its
// own. Without a prior, `posterior` must come from Posterior, and its own prior
// serves.
absl::StatusOr<BayesFactors> ComputeBayesFactors(
    const std::optional<Measure>& prior, const Measure& posterior,
    const BayesFactorOptions& options = {}, const Context& context = {});

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_BAYES_FACTOR_H_
