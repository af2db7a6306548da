#ifndef CORE_BAYES_MATCHERS_FOR_TESTS_H_
#define CORE_BAYES_MATCHERS_FOR_TESTS_H_

#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "core/testing/expect.h"
#include "localmass/core/bayes_factor.h"

namespace localmass::core {

inline BayesFactor FirstFactor(const std::optional<Measure>& prior,
                               const Measure& posterior, double center = 0,
                               double radius = 0) {
  return ComputeBayesFactors(prior, posterior, {{center}, {radius}})
      .value()
      .factors.at(0);
}

inline std::string WarningCodesOf(const BayesFactors& answer) {
  std::string codes;
  for (const Warning& warning : answer.warnings)
    codes += (codes.empty() ? "" : " ") + warning.code;
  return codes;
}

inline testing::AssertionResult Explained(bool holds, const BayesFactor& row) {
  return testing::AssertionResult(holds)
         << row.log_bayes_factor.value_or(std::nan("")) << " in ["
         << row.log_lower << ", " << row.log_upper << "] " << row.reason;
}

// The interval holds the truth, and is within `most_error` of the estimate.
inline testing::AssertionResult HasLogFactor(const BayesFactor& row,
                                             double truth,
                                             double most_error = 1e-6) {
  return Explained(row.log_bayes_factor && row.reason.empty() &&
                       row.log_lower <= truth && truth <= row.log_upper &&
                       row.log_upper - *row.log_bayes_factor < most_error &&
                       *row.log_bayes_factor - row.log_lower < most_error,
                   row)
         << " for " << truth;
}

inline testing::AssertionResult HasOnlyReason(const BayesFactor& row,
                                              const std::string& words) {
  return Explained(!row.log_bayes_factor && row.log_lower == -kInf &&
                       row.log_upper == kInf &&
                       row.evidence == Evidence::kUndetermined &&
                       absl::StrContains(row.reason, words),
                   row);
}

}  // namespace localmass::core

#endif  // CORE_BAYES_MATCHERS_FOR_TESTS_H_
