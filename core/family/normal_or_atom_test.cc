// Every call must answer as for the product of normal laws and atoms.

#include <vector>

#include "core/measure/node.h"
#include "core/testing/cases.h"
#include "core/testing/expect.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "localmass/core/audit.h"
#include "localmass/core/derived.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/posterior.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

// Equal infinities are near one another here.
auto IsAbout(double value) { return testing::DoubleNear(value, 1e-11); }

class NormalOrAtomTest : public testing::Test {
 protected:
  const Values locs_ = {0, 0.3, -0.2, 0.1};
  const Measure family_ = ParseMeasure(
      R"(["normal_or_atom", [0, 0.3, -0.2, 0.1], [0, 0.5, 0, 2]])");
  const Measure product_ = ParseMeasure(
      R"(["product", [["atom", 0], ["normal", 0.3, 0.5], ["atom", -0.2],
                      ["normal", 0.1, 2]]])");
};

TEST_F(NormalOrAtomTest, HasTheMassesAndTheIndex) {
  for (const Norm norm : {Norm::kEuclidean, Norm::kMaximum}) {
    for (const Values& center : {Values{}, locs_}) {
      for (const double radius : {1e-9, 0.1, 0.25, 3.0}) {
        EXPECT_THAT(LogMassOf(family_, center, radius, norm).value,
                    IsAbout(LogMassOf(product_, center, radius, norm).value));
      }
    }
  }
  EXPECT_EQ(DeriveMassIndex(family_, locs_)->exponent->value, 2);
  const Measure fixed =
      WithDimension(ParseMeasure(R"(["normal_or_atom", 1, 0])"), 100).value();
  EXPECT_EQ(LogMassOf(fixed, {}, 9.9).value, -kInf);
  EXPECT_EQ(LogMassOf(fixed, {}, 10.1).value, 0);
}

TEST_F(NormalOrAtomTest, ComparesWithOtherSupportsAndItsOwn) {
  for (const Measure& other :
       {Normal(locs_, {1}).value(),
        ParseMeasure(R"(["normal_or_atom", [0, 0, -0.2, 0], [0, 1, 0, 1]])"),
        ParseMeasure(R"(["factor", [0, 0, -0.2, 0],
                         [[0, 0], [1, 0], [0, 0], [0.5, 1]]])")}) {
    const Balls balls = {locs_, {0.5}};
    const ReKlBounds found = ComputeReKlBounds(other, family_, balls).value();
    const ReKlBounds known = ComputeReKlBounds(other, product_, balls).value();
    EXPECT_THAT(found.balls[0].approximation_to_target.log_divergence,
                IsAbout(known.balls[0].approximation_to_target.log_divergence));
    EXPECT_EQ(found.order, known.order);
  }
}

TEST_F(NormalOrAtomTest, IsAuditedAlike) {
  const Measure prior = Normal(locs_, {1}).value();
  for (const Values& radius : {Values{}, Values{0.1}}) {
    const AuditOptions options = {.radius = radius, .every_coordinate = true};
    const Audit found = AuditCoordinates(prior, family_, options).value();
    const Audit known = AuditCoordinates(prior, product_, options).value();
    ASSERT_EQ(found.findings.size(), 4);
    for (size_t i = 0; i < 4; ++i) {
      EXPECT_EQ(found.findings[i].verdict, known.findings[i].verdict);
      EXPECT_EQ(found.findings[i].order, known.findings[i].order);
      EXPECT_THAT(found.findings[i].ball.approximation.log_mass.value,
                  testing::DoubleNear(
                      known.findings[i].ball.approximation.log_mass.value,
                      radius.empty() ? 1e-3 : 1e-11));
    }
  }
}

TEST_F(NormalOrAtomTest, ServesAsAPrior) {
  for (const auto family : {Regression::kGaussian, Regression::kLogistic}) {
    const Regression data = {family, {2, 4, {1, 2, 3, 1, -1, 1, 2, 0}}, {1, 0}};
    const auto mass = [&](const Measure& prior) {
      return LogMassOf(Posterior(prior, {data}).value(), {}, 0.5).value;
    };
    EXPECT_THAT(mass(family_), IsAbout(mass(product_)));
  }
}

TEST_F(NormalOrAtomTest, HasDerivedQuantities) {
  for (const char* formula :
       {"w[0] + w[1] + w[2] - w[3]", "w[2] + w[0]", "w[1] * w[3] + w[2]"}) {
    SCOPED_TRACE(formula);
    const auto mass = [&](const Measure& measure) {
      return LogMassOf(Derive(measure, {}, {{"d", formula}}).value(), {}, 0.3)
          .value;
    };
    EXPECT_THAT(mass(family_), IsAbout(mass(product_)));
  }
}

TEST_F(NormalOrAtomTest, RefusesANegativeScale) {
  EXPECT_TRUE(IsRefused(MeasureOfFamily(kNormalOrAtomFamily, {{}, {0, -1}}),
                        "scale[1] is -1; it must be 0 or positive"));
}

}  // namespace
}  // namespace localmass::core
