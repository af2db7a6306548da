#include <algorithm>
#include <cmath>

#include "core/testing/cases.h"
#include "gtest/gtest.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

void ExpectDivergence(const DirectedReKl& direction, double right) {
  if (std::isinf(right)) {
    EXPECT_EQ(direction.log_divergence, right);
    return;
  }
  EXPECT_NEAR(direction.log_divergence, right, direction.relative_error);
  EXPECT_NEAR(direction.log_divergence, right, 1e-7 * std::max(1.0, -right));
  EXPECT_LE(direction.relative_error, 1e-5 * std::max(1.0, -right));
}

void ExpectDivergences(const std::string& topic) {
  const std::vector<Case> cases = ReadCases(topic);
  ASSERT_FALSE(cases.empty());
  for (const Case& known : cases) {
    SCOPED_TRACE(known.text);
    const auto answer = ComputeReKlBounds(
        known.measure, known.approximation.value(), known.balls, known.alpha);
    ASSERT_TRUE(answer.ok()) << answer.status();
    ExpectDivergence(answer->balls[0].approximation_to_target, known.logs[0]);
    ExpectDivergence(answer->balls[0].target_to_approximation, known.logs[1]);
  }
}

TEST(DivergenceReferenceTest, OnTheLine) {
  ExpectDivergences("line_divergence");
}

TEST(DivergenceReferenceTest, Gaussians) {
  ExpectDivergences("gaussian_divergence");
}

}  // namespace
}  // namespace localmass::core
