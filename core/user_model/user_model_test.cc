#include <cmath>
#include <string>
#include <utility>

#include "core/sampler/ensemble.h"
#include "core/sampler/slices.h"
#include "core/testing/black_box.h"
#include "core/testing/expect.h"
#include "core/testing/user_models.h"
#include "gmock/gmock.h"
#include "localmass/core/audit.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {

namespace {

using testing::HasSubstr;

BallMass MassOfBall(const Measure& measure, double center, double radius) {
  return ComputeBallMass(measure, {{center}, {radius}}).value().masses[0];
}

testing::AssertionResult IsRight(const BallMass& ball, double mass,
                                 double most_error = 0.02) {
  const auto [value, lower, upper] = ball.log_mass;
  const double truth = std::log(mass);
  if (!ball.undetermined && lower <= truth && truth <= upper &&
      std::abs(value - truth) < most_error)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << value << " in [" << lower << ", " << upper << "], for " << truth;
}

std::string CodesOf(const std::vector<Warning>& warnings) {
  std::string codes;
  for (const Warning& warning : warnings) codes += warning.code + " ";
  return codes;
}

UserModel StartedSchools() {
  UserModel model = EightSchools::Model();
  model.start = EightSchools::MeanFieldDraws(1);
  return model;
}

// The first coordinate has this log density and slope, and the second is N(0,
// 1).
UserModel BesideANormal(
    const std::function<std::pair<double, double>(double)>& first) {
  return ModelOf(2, [first](const double* x, double* gradient) {
    const auto [log, slope] = first(x[0]);
    gradient[0] = slope;
    gradient[1] = -x[1];
    return log - x[1] * x[1] / 2;
  });
}

std::pair<double, double> TwoNormals(double x, double share, double loc,
                                     double scale) {
  const double z = (x - loc) / scale;
  const double first = std::log1p(-share) - x * x / 2;
  const double second = std::log(share / scale) - z * z / 2;
  const double log = LogAddExp(first, second);
  return {log, -x * std::exp(first - log) - z / scale * std::exp(second - log)};
}

TEST(ModelMass, ReachesDownAFunnel) {
  const BallMasses found =
      *ComputeBallMass(CoordinateOf(StartedSchools()), {{0}, {1e-4, 0.5, 40}});
  EXPECT_TRUE(IsRight(found.masses[0], EightSchools::TauBelow(1e-4)));
  EXPECT_TRUE(IsRight(found.masses[1], EightSchools::TauBelow(0.5)));
  EXPECT_NEAR(std::log(-std::expm1(found.masses[2].log_mass.value)),
              std::log(1 - EightSchools::TauBelow(40)), 0.05);
  EXPECT_THAT(found.method,
              HasSubstr("assuming no mode that the search did not see"));
  EXPECT_TRUE(IsRight(MassOfBall(CoordinateOf(NealsFunnel(10)), -121, 100),
                      NormalAbove(7)));
}

TEST(ModelMass, OfALocationBesideAFunnelComesFromCorrectedDraws) {
  const BallMasses found =
      *ComputeBallMass(CoordinateOf(StartedSchools(), 1), {{-100}, {60, 101}});
  EXPECT_TRUE(found.masses[0].undetermined);
  EXPECT_TRUE(IsRight(found.masses[1], EightSchools::MuBelow(1), 0.1));
  EXPECT_THAT(found.method, HasSubstr("corrected draws"));
}

TEST(ModelMass, OfAContrastIsFoundFromAStartThatIsFarOffAndNarrow) {
  UserModel model = Autoregression(8, 0.9);
  model.start = *Draws(MeanFieldRows(Values(8, 3), Values(8, 0.05), 100, 1));
  const Measure difference =
      *Contrast(*Marginal(*FromLogDensity(model), {2, 3}), {1, -1});
  const double scale = std::sqrt(0.2);
  EXPECT_TRUE(IsRight(MassOfBall(difference, 9 * scale, scale),
                      NormalAbove(8) - NormalAbove(10)));
}

TEST(ModelMass, NeedsNoStartInAnyUnits) {
  for (const double scale : {1e-8, 1e8}) {
    const UserModel model = BesideANormal([&](double x) {
      return std::pair(-Square(x / scale) / 2, -x / scale / scale);
    });
    EXPECT_TRUE(IsRight(MassOfBall(CoordinateOf(model), 4 * scale, scale),
                        NormalAbove(3) - NormalAbove(5)));
  }
}

TEST(ModelMass, WeighsASpikeFromInsideItOrOutside) {
  for (const double start_scale : {1.0, 1e-3}) {
    UserModel model =
        BesideANormal([](double x) { return TwoNormals(x, 0.5, 0, 1e-3); });
    model.start = *Draws(MeanFieldRows({0, 0}, {start_scale, 1}, 100, 1));
    EXPECT_TRUE(IsRight(MassOfBall(CoordinateOf(model), 0, 0.01),
                        1 - NormalAbove(0.01)));
  }
}

TEST(ModelMass, IsNotSmearedAcrossAJump) {
  const UserModel model = BesideANormal(
      [](double x) { return std::pair(-x * x / 2 + (x > 1 ? 0.8 : 0), -x); });
  const double above = std::exp(0.8) * NormalAbove(1);
  const BallMasses found =
      *ComputeBallMass(CoordinateOf(model), {{101}, {100}});
  EXPECT_TRUE(IsRight(found.masses[0], above / (above + NormalAbove(-1)), 0.1));
  EXPECT_THAT(CodesOf(found.warnings), HasSubstr("FROM_CORRECTED_DRAWS"));
}

TEST(ModelMass, IsUndeterminedBesideARivalModeOrAPoleOrWithoutANormaliser) {
  const auto rival =
      BesideANormal([](double x) { return TwoNormals(x, 0.5, 12, 1); });
  const auto pole = BesideANormal([](double x) {
    return std::pair(-std::log(std::abs(x)) / 2 - x * x / 2, -0.5 / x - x);
  });
  const auto flat = BesideANormal([](double) { return std::pair(0.0, 0.0); });
  for (const Measure& measure :
       {CoordinateOf(rival, 1), CoordinateOf(pole), CoordinateOf(flat)}) {
    const BallMasses found = *ComputeBallMass(measure, {{0}, {1}});
    EXPECT_TRUE(found.masses[0].undetermined);
    EXPECT_EQ(found.masses[0].log_mass.lower, -kInf);
    EXPECT_THAT(CodesOf(found.warnings), HasSubstr("UNDETERMINED"));
  }
}

TEST(ModelMass, StopsWhereSinglePrecisionDoes) {
  UserModel model = StartedSchools();
  model.evaluate = [exact = model.evaluate](absl::Span<const double> points,
                                            absl::Span<double> logs,
                                            absl::Span<double> gradients) {
    const auto round = [](absl::Span<double> numbers) {
      for (double& number : numbers) number = static_cast<float>(number);
    };
    Values rounded(points.begin(), points.end());
    round(absl::MakeSpan(rounded));
    absl::Status status = exact(rounded, logs, gradients);
    round(logs);
    round(gradients);
    return status;
  };
  const BallMasses found =
      *ComputeBallMass(CoordinateOf(model), {{0}, {1e-8, 0.5}});
  EXPECT_TRUE(found.masses[0].undetermined);
  EXPECT_GT(found.masses[0].log_mass.upper,
            std::log(EightSchools::TauBelow(1e-8)));
  EXPECT_TRUE(IsRight(found.masses[1], EightSchools::TauBelow(0.5)));
  EXPECT_THAT(CodesOf(found.warnings), HasSubstr("SINGLE_PRECISION"));
}

// It maps u to 2 + 3 exp(u), 1 - exp(u), a number in (-1, 4), and a sum of two.
TEST(ModelMass, FindsTheBoundsOfAMapping) {
  UserModel model = Autoregression(3, 0.5);
  const auto constrain = [](absl::Span<const double> u, absl::Span<double> x) {
    for (size_t i = 0; i < u.size() / 3; ++i) {
      x[4 * i] = 2 + 3 * std::exp(u[3 * i]);
      x[4 * i + 1] = 1 - std::exp(u[3 * i + 1]);
      x[4 * i + 2] = -1 + 5 / (1 + std::exp(-u[3 * i + 2]));
      x[4 * i + 3] = u[3 * i] + u[3 * i + 1];
    }
    return absl::OkStatus();
  };
  model.mapping = {3, 1, constrain, [](auto, auto) {
                     return absl::InternalError("there is no start");
                   }};
  const double tail = NormalAbove(7);
  EXPECT_TRUE(
      IsRight(MassOfBall(CoordinateOf(model, 0), 2, 3 * std::exp(-7)), tail));
  EXPECT_TRUE(
      IsRight(MassOfBall(CoordinateOf(model, 1), 1, std::exp(-7)), tail));
  EXPECT_TRUE(IsRight(
      MassOfBall(CoordinateOf(model, 2), 4, 5 / (1 + std::exp(7))), tail));
  EXPECT_EQ(DeriveMassIndex(CoordinateOf(model, 0), {2})->regime,
            Regime::kSuperPolynomial);
  EXPECT_EQ(DeriveMassIndex(CoordinateOf(model, 0), {1.9})->regime,
            Regime::kHole);
  const BallMasses sum =
      *ComputeBallMass(CoordinateOf(model, 3), {{0}, {std::sqrt(3)}});
  EXPECT_TRUE(IsRight(sum.masses[0], 1 - 2 * NormalAbove(1), 0.05));
  EXPECT_THAT(sum.method, HasSubstr("corrected draws"));
}

TEST(ModelIndex, AtABoundIsTheExponentOfTheMass) {
  for (const double shape : {0.3, 4.0}) {
    UserModel model = BesideANormal([&](double x) {
      return std::pair((shape - 1) * std::log(x) - x, (shape - 1) / x - 1);
    });
    model.lower = {0, -kInf};
    const MassIndex index = *DeriveMassIndex(CoordinateOf(model), {0});
    EXPECT_EQ(index.basis, Basis::kNumerical);
    EXPECT_NEAR(index.exponent.value().value, shape, 0.002);
  }
  EXPECT_NEAR(DeriveMassIndex(CoordinateOf(StartedSchools()), {0})
                  ->exponent.value()
                  .value,
              1, 0.002);
}

TEST(ModelComparison, MatchesThatOfTheKnownLawInEitherRole) {
  const Measure model = CoordinateOf(Autoregression(4, 0.8));
  const Measure law = *Normal({0}, {1});
  const Measure other = *Normal({1}, {3});
  const Balls balls = {{8}, {0.1, 9}};
  for (const bool is_target : {true, false}) {
    const auto compare = [&](const Measure& one) {
      return (is_target ? ComputeReKlBounds(one, other, balls)
                        : ComputeReKlBounds(other, one, balls))
          .value();
    };
    const ReKlBounds found = compare(model);
    const ReKlBounds exact = compare(law);
    EXPECT_EQ(found.basis, Basis::kNumerical);
    EXPECT_NEAR(found.log_density_ratio.value().value,
                exact.log_density_ratio.value().value, 0.002);
    EXPECT_GT(found.log_density_ratio->upper, exact.log_density_ratio->upper);
    for (size_t k = 0; k < balls.radii.size(); ++k) {
      const DirectedReKl& direction = found.balls[k].approximation_to_target;
      EXPECT_NEAR(direction.log_divergence,
                  exact.balls[k].approximation_to_target.log_divergence,
                  direction.relative_error);
      EXPECT_LT(direction.relative_error, 0.1);
    }
  }
}

TEST(ModelComparison, GivesTheDensityRatioAtABoundAndAgainstDraws) {
  const Measure tau = CoordinateOf(StartedSchools());
  const ReKlBounds found =
      *ComputeReKlBounds(tau, *Uniform({0}, {1}), {{0}, {0.1}});
  EXPECT_EQ(found.order, ScaleOrder::kSame);
  EXPECT_NEAR(found.log_density_ratio.value().value,
              -std::log(EightSchools::TauBelow(1e-6) / 1e-6), 0.01);
  const Measure draws = *Marginal(EightSchools::MeanFieldDraws(2), {0});
  const ReKlAtRadius ball =
      ComputeReKlBounds(tau, draws, {{0}, {0.5}}).value().balls[0];
  EXPECT_TRUE(IsRight(ball.target, EightSchools::TauBelow(0.5)));
  EXPECT_LT(ball.log_mass_ratio.value().upper, -3);
}

TEST(ModelAudit, FindsTheFunnelThatAFitLost) {
  const UserModel model = EightSchools::Model();
  const Audit audit =
      *AuditCoordinates(*FromLogDensity(model), EightSchools::MeanFieldDraws(1),
                        {.target_variables = model.variables,
                         .approximation_variables = model.variables,
                         .corrected_draws = true});
  const Finding& tau = audit.findings[0];
  EXPECT_EQ(tau.name, "tau");
  EXPECT_EQ(tau.verdict, Verdict::kLost);
  EXPECT_TRUE(
      IsRight(tau.ball.target, EightSchools::TauBelow(tau.upper.value())));

  const auto [values, log_weights, lengths] = audit.corrected_draws.value();
  const Measure corrected = *Draws(values, log_weights, lengths);
  EXPECT_TRUE(IsRight(MassOfBall(*Marginal(corrected, {0}), 0, 0.5),
                      EightSchools::TauBelow(0.5), 0.1));
  EXPECT_TRUE(IsRight(MassOfBall(*Marginal(corrected, {1}), -100, 101),
                      EightSchools::MuBelow(1), 0.1));
}

TEST(ModelAudit, KeepsRightDrawsAndJudgesAShortChainRowByRow) {
  const Measure model = *FromLogDensity(Autoregression(3, 0));
  Matrix rows = MeanFieldRows(Values(3, 0), Values(3, 1), 2000, 1);
  EXPECT_EQ(AuditCoordinates(model, *Draws(rows), {})->verdict, Verdict::kKept);
  // This chain has the right law, and has hardly moved.
  for (size_t i = 3; i < rows.values.size(); ++i)
    rows.values[i] = 0.9999 * rows.values[i - 3] +
                     std::sqrt(1 - Square(0.9999)) * rows.values[i];
  const Audit audit = *AuditCoordinates(model, *Draws(rows), {});
  EXPECT_EQ(audit.variables[0].lost, 3);
}

TEST(ModelAudit, KeepsAConstantThatRoundingMoves) {
  UserModel model = Autoregression(1, 0);
  const auto constrain = [](absl::Span<const double> u, absl::Span<double> x) {
    for (size_t i = 0; i < u.size(); ++i) {
      x[2 * i] = u[i];
      x[2 * i + 1] = (Square(std::sin(u[i])) + Square(std::cos(u[i]))) / 3;
    }
    return absl::OkStatus();
  };
  const auto copy = [](absl::Span<const double> x, absl::Span<double> u) {
    std::ranges::copy(x, u.begin());
    return absl::OkStatus();
  };
  model.mapping = {1, 1, constrain, copy};
  const auto verdict = [&](double constant, double noise) {
    const Measure run =
        *Draws(MeanFieldRows({0, constant}, {1, noise}, 2000, 1));
    return AuditCoordinates(*FromLogDensity(model), run, {}).value().verdict;
  };
  EXPECT_EQ(verdict(0.333333, 0), Verdict::kKept);
  EXPECT_EQ(verdict(1.0 / 3, 3e-8), Verdict::kKept);
  EXPECT_EQ(verdict(0.334333, 0), Verdict::kLost);
}

TEST(ModelAudit, IsInconclusiveWhereTheRunFoundOneOfTwoModes) {
  const Measure model = *FromLogDensity(
      BesideANormal([](double x) { return TwoNormals(x, 0.5, 12, 1); }));
  const Audit audit =
      *AuditCoordinates(model, *Draws(MeanFieldRows({0, 0}, {1, 1}, 2000, 1)),
                        {.corrected_draws = true});
  EXPECT_EQ(audit.verdict, Verdict::kInconclusive);
  EXPECT_TRUE(audit.findings[0].ball.target.undetermined);
  EXPECT_FALSE(audit.corrected_draws);
  EXPECT_THAT(audit.warnings.back().message, HasSubstr("another mode"));
}

TEST(UsersModel, IsRefusedWithTheCause) {
  const auto mass = [](const UserModel& model, const Context& context = {}) {
    return ComputeBallMass(CoordinateOf(model), {{0}, {1}}, context);
  };
  UserModel model =
      BesideANormal([](double x) { return std::pair(-x * x / 2, -1.2 * x); });
  model.variables = {{"a"}, {"b"}};
  EXPECT_TRUE(IsRefused(mass(model),
                        "gradient disagrees with its log density along a"));
  Matrix counts = MeanFieldRows({0, 0}, {3, 3}, 100, 1);
  for (size_t i = 1; i < counts.values.size(); i += 2)
    counts.values[i] = std::round(counts.values[i]);
  model.start = *Draws(counts);
  EXPECT_TRUE(IsRefused(mass(model), "every draw of b is a whole number",
                        absl::StatusCode::kUnimplemented));
  model.start_variables = {{"a"}, {"c"}};
  EXPECT_TRUE(IsRefused(mass(model), "start lacks b"));
  EXPECT_TRUE(
      IsRefused(mass(ModelOf(1, [](auto, auto) { return std::nan(""); })),
                "give it draws to start from"));
  EXPECT_TRUE(IsRefused(mass(NealsFunnel(5), {.max_evaluations = 100'000}),
                        "evaluations"));
  EXPECT_TRUE(IsRefused(FromLogDensity(NealsFunnel(501)), "between 1 and 500"));
  EXPECT_TRUE(IsRefused(Mixture({}, {CoordinateOf(NealsFunnel(2))}),
                        "cannot be combined",
                        absl::StatusCode::kUnimplemented));
}

TEST(UsersModel, EndsACallWithItsOwnErrorAtAnyStage) {
  for (const int good_blocks : {0, 3, 30, 300, 600, 900}) {
    UserModel model = StartedSchools();
    int blocks = 0;
    model.evaluate = [&blocks, good_blocks, exact = model.evaluate](
                         auto points, auto logs, auto gradients) {
      return blocks++ < good_blocks ? exact(points, logs, gradients)
                                    : absl::DataLossError("mine");
    };
    EXPECT_EQ(
        AuditCoordinates(*FromLogDensity(model), *model.start, {}).status(),
        absl::DataLossError("mine"));
    EXPECT_EQ(blocks, good_blocks + 1);
  }
}

TEST(Slices, ServeAnyLogDensity) {
  const BlackBox density(2, [](absl::Span<const double> x, Values& gradient) {
    gradient = {x[1] - 2 * x[0], x[0] - x[1]};
    return -(Square(x[0]) + Square(x[1] - x[0])) / 2;
  });
  const Context context;
  Work work(context);
  GradientSource source(density, work);
  const ChainDraws typical =
      Ensemble(source.Normals(2, kEnsembleChains), source).Settle();
  const Slicing slicing =
      SliceAlong(Eigen::Vector2d(1, 0), typical, {.places = {6}}, 0, source);
  EXPECT_NEAR(slicing.profile.value().LogMass(6, kInf).value,
              std::log(NormalAbove(6)), 0.002);
}

}  // namespace

}  // namespace localmass::core
