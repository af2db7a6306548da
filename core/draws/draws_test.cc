// Each rate is checked on a few seeds here, and measured by bench-calibration.

#include <cmath>
#include <numbers>

#include "core/testing/cases.h"
#include "core/testing/chains.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "core/testing/sample_fixture.h"
#include "gmock/gmock.h"
#include "hwy/targets.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

using testing::HasSubstr;

bool Holds(const Estimate& interval, double truth) {
  return interval.lower <= truth && truth <= interval.upper;
}

class DrawsTest : public SampleTest {
 protected:
  Measure Spiked() {
    return Of([](const double* z) { return z[1] < 0 ? 0 : z[0]; }, 2);
  }
  // Normal draws, with the weights that make them N(shift, scale^2).
  Measure Reweighted(double shift, double scale) {
    Matrix values = Values({.rows = 40'000});
    std::vector<double> logs;
    logs.reserve(values.rows);
    for (const double x : values.values) {
      logs.push_back((x * x - std::pow((x - shift) / scale, 2)) / 2 - 5000);
    }
    return Draws(std::move(values), logs).value();
  }
};

MassIndex IndexAt(const Measure& draws, double center = 0) {
  return DeriveMassIndex(draws, {center}).value();
}

TEST(DrawsCount, IsExactWithEveryInstructionSet) {
  Chance chance;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const int radii : {1, 7, 24, 100}) {
      Matrix values{.rows = chance.OneOf({301, 2003}), .columns = 37};
      // Eighths, so that many draws lie on a ball's boundary.
      values.values.resize(values.rows * values.columns);
      for (double& x : values.values)
        x = std::round(chance.Between(-99, 99)) / 8;
      Balls balls{.center = {0.5}, .radii = chance.Radii(radii, -1, 1.2)};
      for (double& radius : balls.radii) radius = std::ceil(8 * radius) / 8;
      const BallMasses found = *ComputeBallMass(*Pooled(*Draws(values)), balls);
      for (size_t k = 0; k < balls.radii.size(); k += 6) {
        EXPECT_EQ(found.masses[k].draws_inside,
                  std::ranges::count_if(values.values, [&](double x) {
                    return std::abs(x - 0.5) < balls.radii[k];
                  }));
      }
    }
    Matrix broken{.rows = 100, .columns = 1, .values = chance.Radii(100, 0, 1)};
    broken.values[50] = std::nan("");
    EXPECT_TRUE(IsRefused(Draws(broken), "values[50] is NaN"));
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(DrawsTest, CountsOpenBallsInEitherNorm) {
  const Measure draws =
      Draws({4, 2, {0, 0, 3, 4, 4, 4, 1e-200, 1e-200}}).value();
  const auto inside = [&](double radius, Norm norm) {
    return ComputeBallMass(draws, {{}, {radius}, norm})
        .value()
        .masses[0]
        .draws_inside;
  };
  EXPECT_EQ(inside(5, Norm::kEuclidean), 2);
  EXPECT_EQ(inside(5, Norm::kMaximum), 4);
  EXPECT_EQ(inside(1.3e-200, Norm::kEuclidean), 1);
  EXPECT_EQ(inside(1.5e-200, Norm::kEuclidean), 2);
}

TEST_F(DrawsTest, AnEmptyBallGetsAnUpperBound) {
  const BallMasses answer = ComputeBallMass(Chains({}), {{9}, {1}}).value();
  const BallMass& ball = answer.masses[0];
  EXPECT_EQ(ball.log_mass.value, -kInf);
  // No hit in n tries has probability 2.5% at a mass of log(40) / n.
  EXPECT_NEAR(std::exp(ball.log_mass.upper) * ball.effective_draws.value(),
              std::log(40), 0.3);
  EXPECT_GT(ball.effective_draws, 2500);
  EXPECT_THAT(answer.warnings, Warns("EMPTY_BALL"));
}

TEST_F(DrawsTest, ABallOfNearlyWeightlessDrawsIsWarnedOf) {
  Matrix values{1000, 1};
  std::vector<double> log_weights;
  for (int i = 0; i < 1000; ++i) {
    values.values.push_back(i * 387 % 1000);
    log_weights.push_back(values.values.back() < 10 ? -300 : 0);
  }
  const Measure draws = Draws(values, log_weights).value();
  EXPECT_THAT(ComputeBallMass(draws, {{0}, {10}})->warnings,
              Warns("LIGHT_BALL"));
  EXPECT_THAT(ComputeBallMass(draws, {{0}, {11}})->warnings,
              testing::Not(Warns("LIGHT_BALL")));
}

// The sign of an AR(1) chain has the autocorrelations (2 / pi) asin(rho^k).
TEST_F(DrawsTest, TheEffectiveSizeIsThatOfTheChain) {
  double time = 1;
  for (int k = 1; k < 400; ++k)
    time += 4 / std::numbers::pi * std::asin(std::pow(0.9, k));
  double mean = 0;
  for (int round = 0; round < 20; ++round) {
    const Measure draws = Chains({.rows = 20'000, .correlation = 0.9});
    mean += ComputeBallMass(draws, {{100}, {100}})
                .value()
                .masses[0]
                .effective_draws.value() /
            20;
  }
  EXPECT_NEAR(mean * time / 20'000, 1, 0.1);
}

TEST_F(DrawsTest, ChainsThatDisagreeAreWorthLittle) {
  Matrix values = Values({});
  for (int row = 0; row < 2000; ++row) values.values[row] += 10;
  const BallMasses answer =
      ComputeBallMass(AsChains(values), {{}, {5}}).value();
  EXPECT_LT(answer.masses[0].effective_draws, 10);
  EXPECT_THAT(answer.warnings, Warns("FEW_EFFECTIVE_DRAWS"));
}

TEST_F(DrawsTest, IntervalsCoverTheMass) {
  int covered = 0;
  for (int round = 0; round < 100; ++round) {
    const Estimate mass = LogMassOf(Chains({.correlation = 0.9}), {2}, 1);
    covered += Holds(mass, std::log(0.15730535589982697)) ? 1 : 0;
  }
  EXPECT_GE(covered, 88);
}

TEST_F(DrawsTest, WeightsMoveTheMassAndHeavyOnesWarn) {
  const BallMasses mild =
      ComputeBallMass(Reweighted(0.5, 1), {{0.5}, {1}}).value();
  EXPECT_NEAR(std::exp(mild.masses[0].log_mass.value), 0.6827, 0.015);
  EXPECT_TRUE(mild.warnings.empty());
  // The weights' tail has the shape 1 - 1 / scale^2.
  EXPECT_THAT(ComputeBallMass(Reweighted(0, 30), {{}, {1}}).value().warnings,
              Warns("HEAVY_WEIGHTS"));
}

// The weights are the quantiles of a Pareto law of shape 0.6.
TEST_F(DrawsTest, FewDrawsAllowOnlyLighterWeights) {
  const auto warnings = [&](int64_t rows) {
    std::vector<double> logs(rows);
    for (int64_t i = 0; i < rows; ++i) {
      logs[i] = -0.6 * std::log((static_cast<double>(i) + 0.5) /
                                static_cast<double>(rows));
    }
    return ComputeBallMass(*Draws(Values({.rows = rows}), logs), {{}, {1}})
        ->warnings;
  };
  EXPECT_THAT(warnings(100), testing::Contains(testing::Field(
                                 &Warning::message, HasSubstr("above 0.50"))));
  EXPECT_THAT(warnings(4000), testing::Not(Warns("HEAVY_WEIGHTS")));
}

TEST_F(DrawsTest, FindsTheExponent) {
  EXPECT_NEAR(IndexAt(Chains({})).exponent.value().value, 1, 0.15);
  EXPECT_NEAR(
      IndexAt(Chains({.law = GammaOfShapeTwo()})).exponent.value().value, 2,
      0.35);
  const MassIndex steep =
      IndexAt(Of([](const double* z) { return std::pow(z[0], 10); }));
  EXPECT_NEAR(steep.exponent.value().value, 0.1, 0.02);
  EXPECT_EQ(steep.basis, Basis::kStatistical);
  EXPECT_FALSE(steep.log_index.has_value());
}

TEST_F(DrawsTest, UnitsAndFlatDirectionsDoNotMislead) {
  Matrix values = Values({.rows = 20'000, .columns = 3});
  for (int64_t row = 0; row < values.rows; ++row) {
    double* x = &values.values[row * 3];
    x[1] = 1e-9 * (x[0] + 0.05 * x[1]);
    x[2] = 1e6 * x[0];
  }
  EXPECT_NEAR(IndexAt(AsChains(values)).exponent.value().value, 2, 0.2);
}

TEST_F(DrawsTest, WarnsOfAHorseshoesLogFactor) {
  EXPECT_THAT(
      IndexAt(Chains({.rows = 40'000, .law = UnitHorseshoe()})).warnings,
      Warns("LOG_FACTOR_POSSIBLE"));
}

TEST_F(DrawsTest, AbstainsWhereDrawsDoNotReach) {
  for (const double center : {4.0, 6.0, 1e6}) {
    EXPECT_EQ(IndexAt(Chains({}), center).regime, Regime::kUndetermined)
        << center;
  }
  const Measure gap =
      Of([](const double* z) { return z[0] + std::copysign(0.05, z[0]); });
  EXPECT_EQ(IndexAt(gap).regime, Regime::kUndetermined);
  EXPECT_EQ(IndexAt(Chains({.columns = 25})).regime, Regime::kUndetermined);
  EXPECT_EQ(IndexAt(Chains({.rows = 8})).regime, Regime::kUndetermined);
}

TEST_F(DrawsTest, FindsAtoms) {
  const MassIndex spike = IndexAt(Spiked());
  ASSERT_EQ(spike.regime, Regime::kAtom);
  EXPECT_NEAR(spike.atom_mass.value().value, 0.5, 0.04);
  const Measure rare =
      Of([](const double* z) { return z[1] > 2.5 ? 0 : z[0]; }, 2);
  EXPECT_EQ(IndexAt(rare).regime, Regime::kAtom);
  const Measure counts =
      Of([](const double* z) { return std::round(10 * z[0]); });
  EXPECT_EQ(IndexAt(counts, 3).regime, Regime::kAtom);
}

TEST_F(DrawsTest, RepeatsAndRoundingAreNoAtoms) {
  Matrix values = Values({});
  for (int row = 1200; row < 1500; ++row) values.values[row] = 0.25;
  EXPECT_NE(IndexAt(AsChains(values), 0.25).regime, Regime::kAtom);
  // Every chain starts at 0, and takes a while to leave.
  for (int row = 0; row < 4000; ++row)
    values.values[row] *= row % 1000 < 5 ? 0 : 1;
  EXPECT_NE(IndexAt(AsChains(values)).regime, Regime::kAtom);
  const Measure stuck = Of([](const double*) { return 0.0; });
  EXPECT_EQ(IndexAt(stuck).regime, Regime::kUndetermined);
  const Measure rounded =
      Of([](const double* z) { return std::round(200 * z[0]) / 200; });
  EXPECT_NEAR(IndexAt(rounded).exponent.value().value, 1, 0.2);
}

TEST_F(DrawsTest, GivesTheSavageDickeyRatio) {
  const Measure prior = Normal({}, {3}).value();
  const ReKlBounds answer =
      ComputeReKlBounds(prior, Chains({.rows = 40'000}), {{}, {0.5}}).value();
  EXPECT_EQ(answer.order, ScaleOrder::kSame);
  EXPECT_EQ(answer.basis, Basis::kStatistical);
  EXPECT_NEAR(answer.log_density_ratio.value().value, std::log(3), 0.06);
  const ReKlBounds edge =
      ComputeReKlBounds(prior, Chains({.law = GammaOfShapeTwo()}), {{}, {0.5}})
          .value();
  EXPECT_EQ(edge.order, ScaleOrder::kThinner);
  EXPECT_FALSE(edge.log_density_ratio.has_value());
  EXPECT_THAT(edge.derivation.back(), HasSubstr("no density ratio"));
}

TEST_F(DrawsTest, SeesASpikeLostOrKept) {
  const Measure normal = Normal({}, {}).value();
  const ReKlBounds lost =
      ComputeReKlBounds(Spiked(), normal, {{}, {0.1}}).value();
  EXPECT_EQ(lost.order, ScaleOrder::kThinner);
  EXPECT_NEAR(lost.balls[0].target_to_approximation.singular_part, 0.5, 0.04);
  const ReKlBounds kept =
      ComputeReKlBounds(SpikeAndSlab({0.25}, normal).value(), Spiked(),
                        {{}, {0.1}})
          .value();
  EXPECT_NEAR(kept.log_density_ratio.value().value, std::log(2), 0.08);
  EXPECT_EQ(kept.balls[0].approximation_to_target.singular_part, 0);
}

TEST_F(DrawsTest, CellsApproachTheDivergenceAndTheirBoundsHold) {
  const Balls balls{{}, {0.01, 0.3, 2, kInf}};
  for (const int64_t columns : {1, 3}) {
    const Measure p =
        WithDimension(Normal({columns == 1 ? 0.5 : 0}, {1.5}).value(), columns)
            .value();
    const Measure q = WithDimension(Normal({}, {}).value(), columns).value();
    const ReKlBounds exact = ComputeReKlBounds(p, q, balls).value();
    const ReKlBounds drawn =
        ComputeReKlBounds(p, Chains({.rows = 40'000, .columns = columns}),
                          balls)
            .value();
    for (size_t k = 0; k < balls.radii.size(); ++k) {
      const DirectedReKl& cells = drawn.balls[k].approximation_to_target;
      const double ratio =
          std::exp(exact.balls[k].log_mass_ratio.value().value);
      EXPECT_TRUE(cells.from_cells);
      EXPECT_LE(cells.normalized.value().ratio_lower, ratio * 1.02);
      EXPECT_GE(cells.normalized.value().ratio_upper, ratio / 1.02);
      if (k < 2) continue;
      EXPECT_NEAR(cells.log_divergence,
                  exact.balls[k].approximation_to_target.log_divergence, 0.15);
    }
  }
}

TEST_F(DrawsTest, OddSamplesGiveNoNan) {
  Chance chance;
  const auto odd_draws = [&](int64_t columns) {
    const int64_t rows = chance.OneOf({1, 2, 5, 40, 600});
    const double decades = chance.OneOf({0.0, 1.0, 290.0});
    const double zeros = chance.OneOf({0.0, 0.5, 1.0});
    Matrix values{rows, columns, std::vector<double>(rows * columns)};
    for (double& x : values.values) {
      x = chance.Between(0, 1) < zeros
              ? 0
              : chance.Signed(chance.Decades(-decades, decades));
    }
    std::vector<double> logs(chance.OneOf<int64_t>({0, rows}));
    const double spread = chance.OneOf({1.0, 2000.0});
    for (double& log : logs) log = chance.Between(0, spread);
    return Draws(values, logs,
                 std::vector<int64_t>(chance.OneOf<int64_t>({0, rows}), 1))
        .value();
  };
  for (int round = 0; round < 300; ++round) {
    SCOPED_TRACE(round);
    const int64_t columns = chance.OneOf({1, 1, 2});
    const Measure q = odd_draws(columns);
    const Measure p = round % 2 == 0
                          ? odd_draws(columns)
                          : ParseMeasure(columns == 1 ? chance.LineMeasure(1)
                                                      : chance.Gaussian(2, 1));
    const auto answer = ComputeReKlBounds(p, q, {.automatic_radii = 5},
                                          chance.OneOf({0.3, 1.0}));
    if (IsRefused(answer, "the limit")) continue;
    ASSERT_TRUE(answer.ok()) << answer.status();
    for (const ReKlAtRadius& ball : answer->balls) {
      const Estimate& mass = ball.approximation.log_mass;
      ASSERT_TRUE(Holds(mass, mass.value) && mass.upper <= 0 &&
                  mass.upper > -kInf);
      ASSERT_GT(ball.approximation.effective_draws, 0);
      if (const auto& ratio = ball.log_mass_ratio) {
        ASSERT_TRUE(Holds(*ratio, ratio->value));
      }
      for (const DirectedReKl& way :
           {ball.approximation_to_target, ball.target_to_approximation}) {
        const auto normalized =
            way.normalized.value_or(DirectedReKl::Normalized{});
        for (const double x :
             {way.log_divergence, way.relative_error, way.log_absolute_bound,
              normalized.ratio_lower, normalized.ratio_upper}) {
          ASSERT_FALSE(std::isnan(x));
        }
      }
    }
  }
}

TEST_F(DrawsTest, NamesWhatIsWrong) {
  const Matrix two{2, 1, {1, 2}};
  EXPECT_TRUE(IsRefused(Draws({3, 1, {1, 2}}), "rows x columns"));
  EXPECT_TRUE(IsRefused(Draws({2, 1, {1, kInf}}), "values.values[1]"));
  EXPECT_TRUE(IsRefused(Draws(two, {0}), "log_weights has 1"));
  EXPECT_TRUE(IsRefused(Draws(two, {-kInf, -kInf}), "throughout"));
  EXPECT_TRUE(IsRefused(Draws(two, {}, {1}), "adds up to 1"));
  EXPECT_TRUE(IsRefused(Draws(two, {}, {3, -1}), "chain_lengths[0] is 3"));
  EXPECT_TRUE(IsRefused(Mixture({}, {Draws(two).value()}), "draws",
                        absl::StatusCode::kUnimplemented));
}

}  // namespace
}  // namespace localmass::core
