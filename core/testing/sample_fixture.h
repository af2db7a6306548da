#ifndef CORE_TESTING_SAMPLE_FIXTURE_H_
#define CORE_TESTING_SAMPLE_FIXTURE_H_

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <utility>

#include "core/testing/chains.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "localmass/core/answer.h"

namespace localmass::core {

inline Measure Standard() { return Normal({}, {}).value(); }

// Matches a list of warnings that has this one.
inline auto Warns(const std::string& code) {
  return testing::Contains(testing::Field(&Warning::code, code));
}

// Makes draws. The seed is fixed, unless --gtest_random_seed gives another.
class SampleTest : public testing::Test {
 protected:
  Matrix Values(const ChainPlan& plan) { return RunChains(plan, engine_); }
  Measure Chains(const ChainPlan& plan) { return AsChains(Values(plan)); }
  Measure Of(std::function<double(const double*)> law, int inputs = 1) {
    return Chains({.law = {inputs, std::move(law)}});
  }
  Matrix Resample(const Matrix& points, int64_t rows) {
    return Resampled(points, rows, engine_);
  }

 private:
  std::mt19937_64 engine_{static_cast<uint64_t>(GTEST_FLAG_GET(random_seed))};
};

}  // namespace localmass::core

#endif  // CORE_TESTING_SAMPLE_FIXTURE_H_
