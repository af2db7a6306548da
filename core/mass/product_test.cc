// Euclidean balls of products, and boxes of correlated Gaussians.
#include <cmath>
#include <numbers>
#include <vector>

#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/sampled.h"

namespace localmass::core {
namespace {

// A mixture hides a Gaussian from the contour method, which is the reference.
Measure Disguised(const Measure& measure) {
  return *SpikeAndSlab({0}, measure);
}

TEST(ProductMass, MatchesTheGaussianContour) {
  for (const auto& [known, center] : std::vector<std::pair<Measure, double>>{
           {*Normal({0, 1, -2}, {1, 0.01, 3}), 0},
           {*Normal({0, 1}, {1, 2}), 3000},
           {*WithDimension(*Normal({0}, {1}), 20), 0.5},
           {*WithDimension(*Normal({0}, {0.1}), 300), 0}}) {
    for (const double radius : {1e-300, 0.01, 1.6, 8.0, 1e3}) {
      const double truth = LogMassOf(known, {center}, radius).value;
      EXPECT_TRUE(Holds(LogMassOf(Disguised(known), {center}, radius), truth,
                        2e-5 * (1 - truth)))
          << known.dimension() << " dimensions, radius " << radius;
    }
  }
}

// The inverse gamma's mass rises so steeply at the rim that the first lattices
// do not resolve it. The reference is mpmath's quadrature.
TEST(ProductMass, ResolvesASteepFactorBeforeItStops) {
  const Measure measure =
      *Product({*InverseGamma({1.16}, {0.492}), *Gamma({1.37}, {0.612})});
  EXPECT_TRUE(Holds(LogMassOf(measure, {0}, 1.09e-7), -4513791.897469401, 0.5));
}

TEST(ProductMass, SumsOverSpikes) {
  constexpr int kDimension = 12;
  const Measure measure =
      *WithDimension(*SpikeAndSlab({0.7}, *Normal({0}, {1})), kDimension);
  for (const double center : {0.0, 0.1}) {
    for (const double radius : {0.4, 2.0}) {
      double truth = std::pow(0.7, kDimension);
      double ways = 1;
      for (int k = 1; k <= kDimension; ++k) {
        ways *= (kDimension - k + 1.0) / k;
        const double rest =
            std::sqrt(radius * radius - (kDimension - k) * center * center);
        truth += ways * std::pow(0.3, k) * std::pow(0.7, kDimension - k) *
                 std::exp(LogMassOf(*WithDimension(*Normal({0}, {1}), k),
                                    {center}, rest)
                              .value);
      }
      EXPECT_TRUE(
          Holds(LogMassOf(measure, {center}, radius), std::log(truth), 1e-5));
    }
  }
}

TEST(ProductMass, HasTheAreasOfPlaneFigures) {
  const Measure square = *Uniform({0, 0}, {1});
  EXPECT_TRUE(
      Holds(LogMassOf(square, {0}, 1), std::log(std::numbers::pi / 4), 1e-5));
  const double cap = std::acos(0.999) - 0.999 * std::sqrt(1 - 0.999 * 0.999);
  EXPECT_TRUE(Holds(LogMassOf(square, {-0.999, 0.5}, 1), std::log(cap), 1e-4));
  EXPECT_EQ(LogMassOf(square, {-1}, 1.4).upper, -kInf);
  // The squares of these are uniform, so the ball is a simplex.
  EXPECT_TRUE(Holds(LogMassOf(*Product({*Radial({0, 0, 0}, 2), *Beta({2}, {1}),
                                        *Radial({0}, 2)}),
                              {0}, 0.9),
                    std::log(std::pow(0.81, 3) / 6), 1e-5));
}

TEST(ProductMass, AdmitsThatAnAtomOnTheBoundaryIsBlurred) {
  const Measure measure = *SpikeAndSlab({0.9, 0.9}, *Normal({0}, {1}));
  const BallMasses answer = *ComputeBallMass(measure, {{3, 4}, {5}});
  EXPECT_LT(answer.masses[0].log_mass.lower,
            LogMassOf(measure, {3, 4}, 4.99).value);
  EXPECT_TRUE(Warns(answer, "TOLERANCE_NOT_MET"));
}

// Given a shared normal, equally correlated coordinates are independent.
TEST(GaussianBox, MatchesAnIntegralOverTheCommonFactor) {
  for (const int64_t d : {2, 12}) {
    for (const double correlation : {0.3, 0.99}) {
      Matrix covariance{d, d, Values(d * d, correlation)};
      for (int64_t i = 0; i < d; ++i) covariance.values[i * d + i] = 1;
      const Measure gaussian = *GaussianFromCovariance({0}, covariance);
      const double own = std::sqrt(1 - correlation);
      for (const auto& [center, radius] :
           {std::pair(0.0, 0.01), std::pair(0.5, 1.0), std::pair(-9.0, 1.0),
            std::pair(0.0, 3.5), std::pair(0.0, 6.0)}) {
        const double truth = Simpson(
            [&, center = center, radius = radius](double z) {
              const double gap = -std::abs(center - std::sqrt(correlation) * z);
              return Bell(z) * std::pow(Phi((gap + radius) / own) -
                                            Phi((gap - radius) / own),
                                        d);
            },
            -25, 15, 20'000);
        EXPECT_TRUE(Holds(LogMassOf(gaussian, {center}, radius, Norm::kMaximum),
                          std::log(truth), 3e-3))
            << d << " " << correlation << " " << center << " " << radius;
      }
    }
  }
}

// One side cuts much, and another so little that few points come near it.
TEST(GaussianBox, AllowsForASideThatIsSeldomReached) {
  const std::vector<std::pair<Values, Balls>> boxes = {
      {{1.78, 1.07}, {{-5.55, 1.25}, {10.7}, Norm::kMaximum}},
      {{3.45, -0.18, 2.42, -1.52, 1.69},
       {{-3.53, 2.77, -9.46, 2.24, -3.17}, {12}, Norm::kMaximum}}};
  for (const auto& box : boxes) {
    const Values& loads = box.first;
    const Balls& balls = box.second;
    const int64_t d = std::ssize(loads);
    Matrix covariance{d, d};
    for (int64_t i = 0; i < d * d; ++i)
      covariance.values.push_back(loads[i / d] * loads[i % d] +
                                  (i / d == i % d));
    const double truth = std::log(Simpson(
        [&](double z) {
          double mass = Bell(z);
          for (int64_t i = 0; i < d; ++i) {
            const double gap = balls.center[i] - loads[i] * z;
            mass *= Phi(gap + balls.radii[0]) - Phi(gap - balls.radii[0]);
          }
          return mass;
        },
        -12, 12, 20'000));
    const Measure gaussian = *GaussianFromCovariance({0}, covariance);
    int held = 0;
    for (uint64_t seed = 0; seed < 40; ++seed) {
      const Estimate log =
          ComputeBallMass(gaussian, balls, {.seed = seed})->masses[0].log_mass;
      held += log.lower <= truth && truth <= log.upper ? 1 : 0;
    }
    EXPECT_GE(held, 36) << d;
  }
}

TEST(GaussianBox, IsTheDensityTimesTheVolumeWhenTiny) {
  const Measure gaussian = *GaussianFromCovariance({0}, {2, 2, {2, 1, 1, 2}});
  for (const double far : {1.0, 1e4}) {
    EXPECT_TRUE(Holds(LogMassOf(gaussian, {far, -far}, 1e-300, Norm::kMaximum),
                      2 * std::log(2e-300) - far * far -
                          std::log(2 * std::numbers::pi * std::sqrt(3)),
                      1e-4));
  }
}

TEST(GaussianBox, ServesSingularGaussians) {
  const Measure line = *GaussianFromFactor({0}, {3, 1, {1, -2, 0}});
  EXPECT_TRUE(Holds(LogMassOf(line, {1, -1, 0}, 0.5, Norm::kMaximum),
                    std::log(Phi(0.75) - Phi(0.5)), 1e-9));
  EXPECT_EQ(LogMassOf(line, {1, 1, 0}, 0.5, Norm::kMaximum).upper, -kInf);
  // Of the square |u|, |v| < r, the third side leaves three quarters.
  const Measure plane = *GaussianFromFactor({0}, {3, 2, {1, 0, 0, 1, 1, 1}});
  EXPECT_TRUE(Holds(LogMassOf(plane, {1, 2, 3}, 1e-100, Norm::kMaximum),
                    std::log(3e-200 * Bell(1) * Bell(2)), 3e-3));
}

}  // namespace

}  // namespace localmass::core
