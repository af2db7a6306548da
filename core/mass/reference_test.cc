#include <algorithm>
#include <cmath>

#include "core/testing/cases.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"

namespace localmass::core {
namespace {

// The value must be right, and its own interval must be both honest and tight.
void ExpectMasses(const std::string& topic) {
  const std::vector<Case> cases = ReadCases(topic);
  ASSERT_FALSE(cases.empty());
  for (const Case& known : cases) {
    SCOPED_TRACE(known.text);
    const auto answer = ComputeBallMass(known.measure, known.balls);
    ASSERT_TRUE(answer.ok()) << answer.status();
    const auto [value, lower, upper] = answer->masses[0].log_mass;
    const double right = known.logs[0];
    if (std::isinf(right)) {
      EXPECT_EQ(value, right);
      continue;
    }
    // Relative to the logarithm, so that next to 1 it tests the complement.
    const double size = std::max(-right, 1e-290);
    EXPECT_NEAR(value, right, 1e-10 * size);
    EXPECT_LE(lower, right + 1e-300);
    EXPECT_GE(upper, right - 1e-300);
    EXPECT_LE(upper - lower, 1e-7 * size);
  }
}

TEST(MassReferenceTest, OnTheLine) { ExpectMasses("line_mass"); }

TEST(MassReferenceTest, HorseshoeTails) { ExpectMasses("horseshoe_mass"); }

TEST(MassReferenceTest, RadialLawsOffCenter) { ExpectMasses("radial_mass"); }

TEST(MassReferenceTest, LowRankGaussians) { ExpectMasses("low_rank_mass"); }

TEST(MassReferenceTest, GaussiansOnEveryVectorTarget) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ExpectMasses("gaussian_mass");
    ExpectMasses("gaussian_grid");
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace localmass::core
