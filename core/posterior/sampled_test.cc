// Posteriors in several dimensions, against closed forms and Simpson's rule.
#include "core/testing/sampled.h"

#include <cmath>
#include <vector>

#include "core/testing/cases.h"
#include "core/testing/posteriors.h"
#include "localmass/core/audit.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

constexpr double kTolerance = 0.01;
const Context kContext = {.relative_tolerance = kTolerance};

void ExpectEqualMasses(const absl::StatusOr<Measure>& posterior,
                       const Measure& known, const Balls& balls) {
  ASSERT_TRUE(posterior.ok()) << posterior.status();
  const auto got = ComputeBallMass(*posterior, balls, kContext);
  ASSERT_TRUE(got.ok()) << got.status();
  const BallMasses want =
      *ComputeBallMass(known, balls, {.relative_tolerance = 1e-4});
  // Some of the balls are far out on purpose.
  for (const Warning& warning : got->warnings)
    EXPECT_EQ(warning.code, "FAR_FROM_MASS") << warning.message;
  for (size_t k = 0; k < balls.radii.size(); ++k) {
    Estimate estimate = got->masses[k].log_mass;
    const Estimate& truth = want.masses[k].log_mass;
    estimate.lower -= truth.value - truth.lower;
    EXPECT_TRUE(Holds(estimate, truth.value, 1.05 * kTolerance))
        << "radius " << balls.radii[k];
  }
}

TEST(ConjugatePosterior, MatchesSimpson) {
  const Regression regression{Regression::kGaussian,
                              {3, 2, {1, 0.5, -1, 2, 0.3, 1}},
                              {1, -1, 0.5},
                              0.8};
  const auto density = [&](double u, double v) {
    double product = Bell(u - 0.5) * Bell(v / 2);
    for (size_t i = 0; i < 3; ++i) {
      const double* x = &regression.design.values[2 * i];
      product *= Bell((regression.response[i] - u * x[0] - v * x[1]) / 0.8);
    }
    return product;
  };
  EXPECT_NEAR(LogMassOf(*Posterior(*Normal({0.5, 0}, {1, 2}), {regression}),
                        {0.2, 0.1}, 0.6)
                  .value,
              std::log(OverDisc(density, {0.2, 0.1}, 0.6) /
                       OverDisc(density, {0.8, 0}, 4)),
              1e-6);
}

TEST(SampledPosterior, MatchesTheConjugateOneInBallsOfEverySize) {
  Chance chance;
  for (const int64_t dimension : {2, 8}) {
    const Regression regression = RandomRegression(20, dimension, chance);
    const Measure prior = *Normal({0}, {1});
    const auto sampled = Posterior(prior, {AsFormula(regression)}, kContext);
    Values near;
    for (int64_t j = 0; j < dimension; ++j) near.push_back(std::cos(j));
    for (const Values& center : {near, Values{-1}, Values{300}}) {
      ExpectEqualMasses(sampled, *Posterior(prior, {regression}),
                        {center, {1e-300, 0.02, 0.5, 1.5, 100, 1e6, kInf}});
    }
    ExpectEqualMasses(sampled, *Posterior(prior, {regression}),
                      {near, {1e-30, 0.4}, Norm::kMaximum});
  }
}

TEST(SampledPosterior, CountRegressionsMatchSimpson) {
  for (const auto family : {Regression::kLogistic, Regression::kPoisson}) {
    const Regression regression{
        family, {3, 2, {1, 0.5, -1, 2, 0.3, 1}}, {1, 0, 1}};
    const auto density = [&](double u, double v) {
      double log = -(u * u + v * v) / 2;
      for (size_t i = 0; i < 3; ++i) {
        const double eta = u * regression.design.values[2 * i] +
                           v * regression.design.values[2 * i + 1];
        log += regression.response[i] * eta - (family == Regression::kPoisson
                                                   ? std::exp(eta)
                                                   : std::log1p(std::exp(eta)));
      }
      return std::exp(log);
    };
    const Measure posterior =
        *Posterior(*Normal({0}, {1}), {regression}, kContext);
    EXPECT_TRUE(Holds(LogMassOf(posterior, {0.5, -0.5}, 0.8),
                      std::log(OverDisc(density, {0.5, -0.5}, 0.8) /
                               OverDisc(density, {0, 0}, 7)),
                      kTolerance));
  }
}

TEST(SampledPosterior, FindsBothModes) {
  const auto posterior =
      Posterior(*Normal({0}, {2}), {TwoModes::Likelihood()}, kContext);
  for (const Values& center : {Values{3, 1}, Values{-2, -2}, Values{0, 0}}) {
    ExpectEqualMasses(posterior, TwoModes::Exact(),
                      {center, {1e-5, 0.3, 3, 6}});
  }
}

TEST(SampledPosterior, SumsOverPatternsOfZeros) {
  Chance chance;
  const Regression regression = RandomRegression(8, 5, chance);
  const Measure prior = *SpikeAndSlab({0.5}, *Normal({0}, {1}));
  const auto sampled = Posterior(prior, {AsFormula(regression)}, kContext);
  const Measure exact = *Posterior(prior, {regression});
  ExpectEqualMasses(sampled, exact, {{}, {1e-9, 1, 2}});
  ExpectEqualMasses(sampled, exact, {{1, 0, 0, -1, -0.5}, {1e-9, 0.7}});
  EXPECT_TRUE(IsRefused(Posterior(prior, {RandomRegression(8, 13, chance)}),
                        "spikes in 12 coordinates"));
}

// A flat likelihood leaves a product, which the lattice gives by another
// method.
TEST(SampledPosterior, FollowsPolesEdgesAndHeavyTails) {
  for (
      const char* text :
      {R"(["horseshoe", 0, [1, 0.1]])", R"(["gamma", [0.3, 5], 1])",
       R"(["cauchy", [0, 3], 1])", R"(["uniform", [0, -1], 2])",
       R"(["log_normal", 0, [1, 2]])", R"(["radial", [0, 0], 0.5, 0, 2])",
       R"(["hard_concrete", [0, 1], 1, 0.66, -0.1, 1.1])",
       R"(["mixture", [1, 9], [["laplace", [0, 1], 1], ["covariance", 5, [[1, 0.9], [0.9, 1]]]]])"}) {
    SCOPED_TRACE(text);
    const Measure prior = ParseMeasure(text);
    const auto posterior = Posterior(prior, {OnPlane("0")}, kContext);
    for (const Values& center : {Values{0}, Values{0.5}})
      ExpectEqualMasses(posterior, prior, {center, {1e-6, 0.6, 7}});
  }
}

TEST(SampledPosterior, CountsWhatAHeavyTailLeavesOutsideAHugeBall) {
  const Measure line =
      *Posterior(*Cauchy({0}, {1}), {OnLine("log_inv_logit(w)")});
  ExpectEqualMasses(
      Posterior(*Cauchy({0}, {1}),
                {OnPlane("log_inv_logit(u) + log_inv_logit(v)")}, kContext),
      *Product({line, line}), {{0}, {30, 300, 3000}});
}

TEST(SampledPosterior, PowersShiftARadialLaw) {
  for (const double power : {-2.8, 3.0}) {
    ExpectEqualMasses(
        Posterior(*Radial({1, 1, 1}, 3), {PowerLog{{1}, power}}, kContext),
        *Radial({1, 1, 1}, 3 + power), {{1}, {1e-50, 0.5}});
  }
  ExpectEqualMasses(Posterior(*Radial({0, 0}, 2),
                              {OnPlane("-0.5 * log(u^2 + v^2)")}, kContext),
                    *Radial({0, 0}, 1), {{0}, {1e-5, 0.5}});
}

TEST(SampledPosterior, ReachesAFarWall) {
  for (const double offset : {0.0, 6.0, 300.0}) {
    const Measure line =
        *Posterior(*Normal({0}, {1}), {Constraint{HalfSpace{{1}, offset}}});
    for (const Constraint& wall :
         {Constraint{HalfSpace{{1, 0}, offset}},
          Constraint{Inequality{absl::StrCat("u - ", offset), {"u", "v"}}}}) {
      SCOPED_TRACE(offset);
      ExpectEqualMasses(Posterior(*Normal({0}, {1}), {wall}, kContext),
                        *Product({line, *Normal({0}, {1})}),
                        {{offset, 0}, {1e-6, 0.5}});
    }
  }
}

TEST(SampledPosterior, WorksAtScalesWhoseSquaresUnderflow) {
  for (const double scale : {1e-170, 1e-259}) {
    for (const Measure& prior : {*Laplace({0}, {scale}), *Cauchy({0}, {scale}),
                                 *Normal({0}, {scale})}) {
      SCOPED_TRACE(scale);
      const Measure line =
          *Posterior(prior, {Constraint{HalfSpace{{1}, scale}}});
      ExpectEqualMasses(
          Posterior(prior, {Constraint{HalfSpace{{1, 0}, scale}}}, kContext),
          *Product({line, prior}), {{0}, {2 * scale, 3 * scale, 0.5}});
    }
  }
}

TEST(SampledPosterior, RefusesAHugeBallThatIsNotTheWholeSpace) {
  const auto half = [](double scale) {
    return *Posterior(*Normal({0}, {scale}), {Constraint{HalfSpace{{1, 0}, 0}}},
                      {.relative_tolerance = 0.1});
  };
  EXPECT_EQ(ComputeBallMass(half(1e110), {{0}, {3e110}}).status().code(),
            absl::StatusCode::kUnimplemented);
  EXPECT_EQ(ComputeBallMass(half(1), {{1e120}, {1e110}}).status().code(),
            absl::StatusCode::kUnimplemented);
  EXPECT_TRUE(Holds(LogMassOf(half(1), {0}, 1e110), 0, kTolerance));
}

TEST(SampledPosterior, IsNormalisedAtScalesWhoseSquaresOverflow) {
  const auto posterior = Posterior(
      *Normal({0}, {1e170}), {Constraint{HalfSpace{{1, 0}, 0}}}, kContext);
  ASSERT_TRUE(posterior.ok()) << posterior.status();
  // The density is twice the prior's, over a disc of area pi.
  EXPECT_TRUE(Holds(LogMassOf(*posterior, {5, 0}, 1), -2 * std::log(1e170),
                    kTolerance));
}

TEST(SampledPosterior, FindsTheSliverInACusp) {
  const Measure posterior = *Posterior(
      *Uniform({-1}, {1}), {Constraint{Inequality{"u^2 - abs(v)", {"u", "v"}}}},
      kContext);
  // The area within |u| < r is 4 r^3 / 3.
  for (const double radius : {1e-2, 1e-7}) {
    EXPECT_TRUE(Holds(LogMassOf(posterior, {0}, radius, Norm::kMaximum),
                      3 * std::log(radius), kTolerance));
  }
}

BallMasses MassOfTinyCube(const CentredHierarchy& model,
                          const ScalePrior& scale, const Context& context) {
  return *ComputeBallMass(
      *Posterior(model.Prior(scale.measure), {model.Likelihood()}, context),
      model.TinyCube(), context);
}

TEST(SampledPosterior, FollowsACentredHierarchyIntoItsNeck) {
  Chance chance;
  const CentredHierarchy model(8, 0, chance);
  for (const ScalePrior& scale :
       {ScalePrior::OfGamma(1, 0.2), ScalePrior::OfLogNormal(1, 1.5)}) {
    const BallMasses found = MassOfTinyCube(model, scale, kContext);
    EXPECT_NEAR(found.masses[0].log_mass.value,
                model.LogMassOfTinyCube(scale.density), 2 * kTolerance)
        << scale.name;
    EXPECT_FALSE(Warns(found, "FUNNEL_UNRESOLVED")) << scale.name;
  }
  // A fifth of this prior is below a millionth, where doubles lose the neck.
  EXPECT_TRUE(
      Warns(MassOfTinyCube(model, ScalePrior::OfGamma(0.1, 0.1), kContext),
            "FUNNEL_UNRESOLVED"));
}

// The groups differ so much that the bulk hardly narrows, yet the neck holds
// some of the mass.
TEST(SampledPosterior, FindsANeckFarFromTheBulk) {
  Chance chance;
  CentredHierarchy model(8, 0, chance);
  model.y = {-15, -30, 5, 16, 3, -26, -8, 29};
  for (const uint64_t seed : {1, 2, 3, 65}) {
    const Context context{.seed = seed};
    const ScalePrior flat = ScalePrior::OfGamma(1, 0.2);
    EXPECT_NEAR(MassOfTinyCube(model, flat, context).masses[0].log_mass.value,
                model.LogMassOfTinyCube(flat.density), 0.006)
        << seed;
    EXPECT_TRUE(
        Warns(MassOfTinyCube(model, ScalePrior::OfGamma(0.1, 0.1), context),
              "FUNNEL_UNRESOLVED"))
        << seed;
  }
}

TEST(SampledPosterior, WarnsOfAZeroThatMayComeFromRounding) {
  const auto warns = [](const Formula& formula) {
    return Warns(
        *ComputeBallMass(*Posterior(*Normal({0}, {10}), {formula}, kContext),
                         {{0}, {1}}, kContext),
        "ZERO_BY_ROUNDING");
  };
  EXPECT_TRUE(warns(OnLine("bernoulli_lpmf(0, 0.25 + 0.75 * Phi(w))")));
  EXPECT_TRUE(warns(OnPlane("log(1 - tanh(9 * u)) + 17 * u * step(u) - v^2")));
  EXPECT_FALSE(warns(OnLine("bernoulli_lpmf(0, Phi(w))")));
}

TEST(SampledPosterior, TellsNoMassFromNoneFound) {
  const Measure prior = *Normal({0}, {1});
  const BallMasses behind = *ComputeBallMass(
      *Posterior(prior, {Constraint{HalfSpace{{1, 0}, 0}}}, kContext),
      {{-2, 0}, {1}});
  EXPECT_EQ(behind.masses[0].log_mass.upper, -kInf);
  const BallMasses unseen = *ComputeBallMass(
      *Posterior(prior, {Constraint{Inequality{"u", {"u", "v"}}}}, kContext),
      {{-2, 0}, {1}});
  EXPECT_EQ(unseen.masses[0].log_mass.value, -kInf);
  EXPECT_EQ(unseen.masses[0].log_mass.upper, 0);
  EXPECT_TRUE(Warns(unseen, "EMPTY_BALL"));
}

TEST(SampledPosterior, DependsOnTheSeedAndNotOnThreads) {
  ThreadPool pool(3);
  const auto mass = [](const Context& context) {
    return ComputeBallMass(*Posterior(*SpikeAndSlab({0.5}, *Normal({0}, {2})),
                                      {OnPlane("-(u - v - 1)^4")}, context),
                           {{1}, {1.2}}, context)
        ->masses[0]
        .log_mass.value;
  };
  EXPECT_EQ(mass({}), mass({.pool = &pool}));
  EXPECT_NE(mass({}), mass({.seed = 1}));
}

TEST(SampledPosterior, MarginalsAndAuditsComeFromItsDraws) {
  const Measure posterior =
      *Posterior(*Normal({0}, {2}), {TwoModes::Likelihood()}, kContext);
  const Measure exact = TwoModes::Exact();
  EXPECT_TRUE(Holds(LogMassOf(*Marginal(posterior, {1}), {1}, 0.2),
                    LogMassOf(*Marginal(exact, {1}), {1}, 0.2).value, 0.05));
  EXPECT_TRUE(Holds(LogMassOf(*Pooled(posterior), {1}, 0.2),
                    LogMassOf(*Pooled(exact), {1}, 0.2).value, 0.05));
  EXPECT_EQ(AuditCoordinates(posterior, exact, {})->verdict, Verdict::kKept);
  EXPECT_EQ(AuditCoordinates(posterior, *Normal({-2, -2}, {0.1}), {})->verdict,
            Verdict::kLost);
}

void ExpectEqualDivergences(const ReKlBounds& got, const ReKlBounds& want) {
  for (size_t k = 0; k < got.balls.size(); ++k) {
    for (const auto way : {&ReKlAtRadius::approximation_to_target,
                           &ReKlAtRadius::target_to_approximation}) {
      const DirectedReKl& own = got.balls[k].*way;
      const DirectedReKl& truth = want.balls[k].*way;
      EXPECT_TRUE(
          Holds({own.log_divergence, own.log_divergence - own.relative_error},
                truth.log_divergence, 0.05));
      EXPECT_NEAR(own.singular_part, truth.singular_part,
                  0.02 * truth.singular_part);
    }
  }
  EXPECT_EQ(got.order, want.order);
}

TEST(SampledDivergence, MatchesTheGaussianMethod) {
  Chance chance;
  const Regression regression = RandomRegression(10, 3, chance);
  const Measure sampled = *Posterior(*Normal({0}, {1}), {AsFormula(regression)},
                                     {.relative_tolerance = 1e-3});
  const Measure q = *Normal({1, 0.5, -0.4}, {0.15});
  const Balls balls = {{0.9, 0.5, -0.4}, {1e-100, 0.3, kInf}};
  for (const double alpha : {0.2, 0.5, 1.0}) {
    const ReKlBounds got =
        *ComputeReKlBounds(sampled, q, balls, alpha, kContext);
    const ReKlBounds want = *ComputeReKlBounds(
        *Posterior(*Normal({0}, {1}), {regression}), q, balls, alpha);
    ExpectEqualDivergences(got, want);
    EXPECT_TRUE(
        Holds(*got.log_density_ratio, want.log_density_ratio->value, 1e-3));
    EXPECT_NEAR(*got.approximation_to_target_limit,
                *want.approximation_to_target_limit,
                0.01 * *want.approximation_to_target_limit);
  }
}

// In the whole space the norm is idle, and boxes have a method of their own.
TEST(SampledDivergence, MatchesAtomsAndSupports) {
  for (const auto& [p, q] :
       {std::pair(R"(["spike_and_slab", [0.3, 0.5], ["normal", 0, 1]])",
                  R"(["laplace", [0, 1], 1])"),
        std::pair(R"(["gamma", [2, 0.7], 1])", R"(["normal", [1, 1], 1])")}) {
    ExpectEqualDivergences(
        *ComputeReKlBounds(ParseMeasure(p), ParseMeasure(q), {{}, {kInf}}, 0.3,
                           kContext),
        *ComputeReKlBounds(ParseMeasure(p), ParseMeasure(q),
                           {{}, {kInf}, Norm::kMaximum}, 0.3));
  }
}

TEST(SampledDivergence, WarnsOfATailThatMakesKlInfinite) {
  EXPECT_TRUE(Warns(
      *ComputeReKlBounds(*Cauchy({0, 0}, {1}), *Normal({0, 0}, {1}),
                         {{}, {kInf}}, 1, {.max_evaluations = 20'000'000}),
      "HEAVY_WEIGHTS"));
}

TEST(SampledDivergence, MixturesMatchSimpson) {
  const Measure p =
      *Mixture({1, 3}, {*Normal({0, 0}, {0.3}), *Normal({1, 0}, {1})});
  const auto cost = [](double u, double v) {
    const double own =
        Bell(u / 0.3) * Bell(v / 0.3) / 0.36 + 0.75 * Bell(u - 1) * Bell(v);
    return std::pow(std::sqrt(own) - std::sqrt(Bell(u) * Bell(v)), 2);
  };
  const DirectedReKl got =
      ComputeReKlBounds(p, *Normal({0, 0}, {1}), {{}, {1.5}})
          ->balls[0]
          .approximation_to_target;
  EXPECT_TRUE(
      Holds({got.log_divergence, got.log_divergence - got.relative_error},
            std::log(OverDisc(cost, {0, 0}, 1.5)), 0.003));
}

}  // namespace

}  // namespace localmass::core
