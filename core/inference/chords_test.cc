// Smooth posteriors, which are integrated along chords, against Simpson's rule.
#include "core/inference/chords.h"

#include <cmath>

#include "core/density/restricted_density.h"
#include "core/posterior/components.h"
#include "core/testing/posteriors.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

Regression Logistic(double steepness = 1) {
  Regression regression{Regression::kLogistic,
                        {4, 2, {1, 0.5, -1, 2, 0.3, 1, 2, -1}},
                        {1, 0, 1, 1}};
  for (double& x : regression.design.values) x *= steepness;
  return regression;
}

// Times a standard normal prior, and not normalised.
double DensityOf(const Regression& regression, double u, double v) {
  double density = Bell(u) * Bell(v);
  for (size_t i = 0; i < regression.response.size(); ++i) {
    const double* x = &regression.design.values[2 * i];
    density /=
        1 + std::exp((1 - 2 * regression.response[i]) * (u * x[0] + v * x[1]));
  }
  return density;
}

std::vector<size_t> BallsOnChords(const Regression& regression,
                                  const Values& center, const Values& radii) {
  const Context context;
  Work work(context);
  const Measure posterior = Posterior(*Normal({0}, {1}), {regression}).value();
  const auto density = RestrictedDensity::Of(
      ComponentsOf(posterior, work).value()[0], {Broadcast(center)});
  const auto chords = Chords::Plan({&*density}, radii, 1e-4, work).value();
  return chords ? chords->balls() : std::vector<size_t>();
}

TEST(Chords, TakeOnlyTheBallsOverWhichTheDensityIsSmooth) {
  const Values radii = {1e-200, 0.7, 30};
  EXPECT_EQ(BallsOnChords(Logistic(), {1, 0}, radii),
            (std::vector<size_t>{1, 0}));
  // The center is on a plateau, and its derivatives do not show the cliffs.
  EXPECT_EQ(BallsOnChords(Logistic(500), {1, 0}, radii),
            (std::vector<size_t>{0}));
}

// The count's term is flat at the center, and explodes along one axis of forty,
// which few chords come near.
TEST(Chords, AreNotUsedAcrossACliffThatFewDirectionsMeet) {
  constexpr int kDimension = 40;
  Regression regression{
      Regression::kPoisson, {1, kDimension, Values(kDimension)}, {0}};
  regression.design.values[0] = 50;
  Balls balls = {Values(kDimension), {1, 0.1}};
  balls.center[0] = -0.4;
  // Within the small ball the likelihood is 1, to a millionth.
  const double normaliser =
      Simpson([](double w) { return Bell(w) * std::exp(-std::exp(50 * w)); },
              -8, 1, 20'000);
  const double truth =
      LogMassOf(*Normal(Values(kDimension), {1}), balls.center, 0.1).value -
      std::log(normaliser);
  for (const uint64_t seed : {7, 15}) {
    const Context context{.relative_tolerance = 0.05, .seed = seed};
    const Measure posterior =
        *Posterior(*Normal({0}, {1}), {regression}, context);
    EXPECT_TRUE(
        Holds(ComputeBallMass(posterior, balls, context)->masses[1].log_mass,
              truth, 0.053));
  }
}

TEST(Chords, IntervalsHoldTheTruthAsTheyAreReported) {
  const Regression regression = Logistic();
  const auto density = [&](double u, double v) {
    return DensityOf(regression, u, v);
  };
  const Balls balls = {{1, 0}, {1e-100, 0.1, 0.7, 1.2}};
  const double whole = OverDisc(density, {1, 0}, 7);
  Values truths;
  for (const double radius : balls.radii)
    truths.push_back(std::log(OverDisc(density, balls.center, radius) / whole));
  std::vector<int> held(truths.size());
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Context context{.seed = seed};
    const BallMasses got =
        ComputeBallMass(*Posterior(*Normal({0}, {1}), {regression}, context),
                        balls, context)
            .value();
    for (size_t k = 0; k < held.size(); ++k)
      held[k] += Covers(got.masses[k].log_mass, truths[k]);
  }
  for (const int count : held) EXPECT_GE(count, 88);
}

TEST(Chords, GiveBothDivergencesAtAnyAlpha) {
  const Regression regression = Logistic();
  const auto density = [&](double u, double v) {
    return DensityOf(regression, u, v);
  };
  const double whole = OverDisc(density, {1, 0}, 7);
  const Context context{.relative_tolerance = 1e-3};
  const Measure posterior =
      *Posterior(*Normal({0}, {1}), {regression}, context);
  const Balls balls = {{1, 0}, {1e-50, 0.3, 1}};
  for (const double alpha : {0.1, 0.5, 1.0}) {
    const ReKlBounds got =
        ComputeReKlBounds(posterior, *Normal({1.2, 0}, {0.6}), balls, alpha,
                          context)
            .value();
    for (const bool forward : {true, false}) {
      const auto integrand = [&](double u, double v) {
        double p = density(u, v) / whole;
        double q = Bell((u - 1.2) / 0.6) * Bell(v / 0.6) / 0.36;
        if (!forward) std::swap(p, q);
        return alpha == 1
                   ? q * std::log(q / p) - q + p
                   : p + (alpha * q - p * std::pow(q / p, alpha)) / (1 - alpha);
      };
      for (const ReKlAtRadius& ball : got.balls) {
        const DirectedReKl& own = forward ? ball.approximation_to_target
                                          : ball.target_to_approximation;
        EXPECT_TRUE(Holds(
            {own.log_divergence, own.log_divergence - own.relative_error},
            std::log(OverDisc(integrand, balls.center, ball.radius)), 0.02))
            << "alpha " << alpha << ", radius " << ball.radius;
      }
    }
  }
}

}  // namespace

}  // namespace localmass::core
