#include "localmass/core/learning_coefficient.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "gmock/gmock.h"

namespace localmass::core {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;

// It gives the smallest run that there is.
const Context kShortBudget{.max_evaluations = 20'000'000};

MassIndex Of(const std::string& formula, const Values& point = {},
             double scale = 1) {
  return LearningCoefficient({LossFormula{formula, {"a", "b"}}, scale}, point,
                             kShortBudget)
      .value();
}

auto Warns(const std::string& code) {
  return Contains(Field(&Warning::code, code));
}

void ExpectCoefficient(const MassIndex& index, double exact) {
  ASSERT_TRUE(index.exponent.has_value());
  const Estimate found = index.exponent.value_or(Estimate());
  EXPECT_EQ(index.basis, Basis::kStatistical);
  EXPECT_LE(found.lower, exact);
  EXPECT_GE(found.upper, exact);
  EXPECT_NEAR(found.value, exact, 0.08 * exact);
}

TEST(LearningCoefficient, IsDerivedForAPolynomialWithoutSampling) {
  const MassIndex index = Of("7 + ((a - 1) * (b + 2))^2", {1, -2});
  EXPECT_EQ(index.basis, Basis::kDerived);
  EXPECT_EQ(index.exponent.value_or(Estimate()).lower, 0.5);
  EXPECT_EQ(index.log_index.value_or(Estimate()).value, 1);
  EXPECT_FALSE(index.tempering.has_value());
}

TEST(LearningCoefficient, IsSampledWithTheMassesOfItsSublevelSets) {
  const MassIndex index = Of("log1p(a^2 + b^2)");
  ExpectCoefficient(index, 1);
  EXPECT_THAT(index.derivation, Contains(HasSubstr("loss e between")));
  const std::vector<Tempering::Level> levels =
      index.tempering.value_or(Tempering()).levels;
  ASSERT_GT(levels.size(), 20);
  // a^2 + b^2 is exponential, with mean 2.
  const auto covered =
      std::ranges::count_if(levels, [](const Tempering::Level& level) {
        const double exact =
            std::log(-std::expm1(-std::expm1(level.excess) / 2));
        return level.log_mass.lower < exact && exact < level.log_mass.upper;
      });
  EXPECT_GE(covered, std::ssize(levels) - 4);
}

TEST(LearningCoefficient, StopsWhereTheLossRounds) {
  const MassIndex index = Of("1e7 + tanh(a)^2 + b^4");
  ExpectCoefficient(index, 0.75);
  EXPECT_THAT(index.derivation, Contains(HasSubstr("Rounding")));
}

TEST(LearningCoefficient, IsNotThatOfAMoreSingularNeighbour) {
  // At the origin it is 1/4.
  const Context context{.max_evaluations = 40'000'000};
  const MassIndex index =
      LearningCoefficient({LossFormula{"log1p(a^2 * b^4)", {"a", "b"}}, 0.5},
                          {0, 1}, context)
          .value();
  ExpectCoefficient(index, 0.5);
  EXPECT_THAT(index.warnings, Warns("SCALE_REDUCED"));
}

TEST(LearningCoefficient, NamesAPointThatIsNoMinimum) {
  for (const char* loss : {"a^2 - b^2", "a^2 + b^3", "tanh(a)^2 - tanh(b)^4",
                           "tanh(a - 0.1)^2 + b^2"}) {
    const MassIndex index = Of(loss);
    EXPECT_EQ(index.regime, Regime::kUndetermined) << loss;
    EXPECT_FALSE(index.exponent.has_value()) << loss;
    EXPECT_THAT(index.warnings, Warns("NOT_A_MINIMUM")) << loss;
  }
}

TEST(LearningCoefficient, GivesNoNumberForALossThatIsFlatOnAQuadrant) {
  const MassIndex index = Of("fmax(a, 0)^2 + fmax(b, 0)^2");
  EXPECT_FALSE(index.exponent.has_value());
  EXPECT_THAT(index.warnings,
              Contains(Field(&Warning::message, HasSubstr("positive volume"))));
}

// Minus (w0 w1 + w2 w3)^2, whose zeros are a cone of codimension 1.
UserModel DotProduct(double error_of_gradient) {
  return {.dimension = 4,
          .evaluate = [=](absl::Span<const double> w, absl::Span<double> logs,
                          absl::Span<double> gradients) {
            for (size_t i = 0; i < w.size(); i += 4) {
              const double dot = w[i] * w[i + 1] + w[i + 2] * w[i + 3];
              logs[i / 4] = -dot * dot;
              for (size_t j = i; j < i + 4; ++j)
                gradients[j] = -2 * error_of_gradient * dot * w[j ^ 1];
            }
            return absl::OkStatus();
          }};
}

TEST(LearningCoefficient, TakesACallback) {
  const MassIndex index =
      LearningCoefficient({DotProduct(1)}, {}, {.max_evaluations = 30'000'000})
          .value();
  ExpectCoefficient(index, 0.5);
}

TEST(LearningCoefficient, SaysThatAGradientIsWrong) {
  const MassIndex index =
      LearningCoefficient({DotProduct(0.5)}, {}, kShortBudget).value();
  EXPECT_FALSE(index.exponent.has_value());
  EXPECT_THAT(index.warnings,
              Contains(Field(&Warning::message, HasSubstr("wrong gradient"))));
}

TEST(LearningCoefficient, RefusesBadInputByItsField) {
  const auto refusal = [](const Loss& loss, const Values& point) {
    return std::string(LearningCoefficient(loss, point).status().message());
  };
  EXPECT_THAT(refusal({LossFormula{"a + c", {"a"}}}, {}),
              HasSubstr("loss.formula.text is wrong at character 5"));
  EXPECT_THAT(refusal({LossFormula{"1", {}}}, {}),
              HasSubstr("loss.formula.parameters has 0"));
  EXPECT_THAT(refusal({LossFormula{"a^2", {"a"}}, 0}, {}),
              HasSubstr("loss.scale"));
  EXPECT_THAT(refusal({LossFormula{"a^2", {"a"}}}, {1, 2}),
              HasSubstr("center"));
  EXPECT_THAT(refusal({LossFormula{"log(a)", {"a"}}}, {}),
              HasSubstr("no finite value"));
  UserModel bounded = DotProduct(1);
  bounded.lower = {-1};
  EXPECT_THAT(refusal({bounded}, {}), HasSubstr("has bounds"));
}

}  // namespace
}  // namespace localmass::core
