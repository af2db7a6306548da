#ifndef CORE_TESTING_EXPECT_H_
#define CORE_TESTING_EXPECT_H_

#include <limits>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

inline constexpr double kInf = std::numeric_limits<double>::infinity();

inline Estimate LogMassOf(const Measure& measure, Values center, double radius,
                          Norm norm = Norm::kEuclidean) {
  return ComputeBallMass(measure, {std::move(center), {radius}, norm})
      .value()
      .masses[0]
      .log_mass;
}

template <typename T>
testing::AssertionResult IsRefused(
    const absl::StatusOr<T>& result, const std::string& words,
    absl::StatusCode code = absl::StatusCode::kInvalidArgument) {
  if (result.status().code() == code &&
      absl::StrContains(result.status().message(), words)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << result.status();
}

}  // namespace localmass::core

#endif  // CORE_TESTING_EXPECT_H_
