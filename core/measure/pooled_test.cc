#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "core/measure/structure.h"
#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

// The references are plain sums in this type, whose range needs no logarithms.
using Wide = long double;
constexpr Wide kPi = std::numbers::pi_v<Wide>;

struct Network {
  Network(int count, double spread, double least_decade, double most_decade) {
    Chance chance;
    for (int i = 0; i < count; ++i) {
      locs.push_back(chance.Between(-spread, spread));
      scales.push_back(chance.Decades(least_decade, most_decade));
    }
  }

  Wide Mean(const std::function<Wide(double, double)>& of_weight) const {
    Wide sum = 0;
    for (size_t i = 0; i < locs.size(); ++i)
      sum += of_weight(locs[i], scales[i]);
    return sum / locs.size();
  }

  Wide NormalDensity(Wide x) const {
    return Mean([&](double loc, double scale) {
      const Wide z = (x - loc) / scale;
      return std::exp(-z * z / 2) / (scale * std::sqrt(2 * kPi));
    });
  }

  Wide LogNormalMass(Wide center, Wide radius) const {
    const auto tail = [](Wide z) { return std::erfc(z / std::sqrt(2.0L)) / 2; };
    const Wide outside = Mean([&](double loc, double scale) {
      return tail((center + radius - loc) / scale) +
             tail((loc - center + radius) / scale);
    });
    if (outside < 0.5) return std::log1p(-outside);
    return std::log(Mean([&](double loc, double scale) {
      const Wide gap = std::abs(center - loc);
      return tail((gap - radius) / scale) - tail((gap + radius) / scale);
    }));
  }

  Measure Pool() const { return Pooled(Normal(locs, scales).value()).value(); }

  Values locs;
  Values scales;
};

// The interval must be both honest and tight.
void ExpectHolds(const Estimate& estimate, Wide reference) {
  const auto known = static_cast<double>(reference);
  EXPECT_LE(estimate.lower, known);
  EXPECT_GE(estimate.upper, known);
  EXPECT_LE(estimate.upper - estimate.lower,
            1e-9 * std::min(1.0, std::abs(known)) + 1e-12 * std::abs(known));
}

// The integral of (sqrt q - sqrt p)^2 for a standard normal p, by a Gauss rule
// on equal panels between the cuts.
double SquaredDistance(const std::function<Wide(Wide)>& q, Values cuts,
                       double radius, double longest_panel) {
  constexpr std::array<std::array<Wide, 2>, 3> kRule = {
      {{0.2386191860831969086L, 0.4679139345726910474L},
       {0.6612093864662645137L, 0.3607615730481386076L},
       {0.9324695142031520278L, 0.1713244923791703450L}}};
  std::erase_if(cuts, [&](double cut) { return std::abs(cut) >= radius; });
  cuts.insert(cuts.end(), {-radius, radius});
  std::ranges::sort(cuts);
  Wide sum = 0;
  for (size_t k = 1; k < cuts.size(); ++k) {
    const Wide length = Wide{cuts[k]} - cuts[k - 1];
    const int panels = static_cast<int>(std::ceil(length / longest_panel));
    for (int panel = 0; panel < panels; ++panel) {
      const Wide half = length / panels / 2;
      for (const auto& [node, weight] : kRule) {
        for (const int sign : {-1, 1}) {
          const Wide x = cuts[k - 1] + half * (2 * panel + 1 + sign * node);
          const Wide gap =
              std::sqrt(q(x)) - std::exp(-x * x / 4) / std::pow(2 * kPi, 0.25L);
          sum += half * weight * gap * gap;
        }
      }
    }
  }
  return static_cast<double>(sum);
}

void ExpectDivergence(const Measure& pool, double radius, double known) {
  const ReKlBounds bounds = ComputeReKlBounds(Normal({}, {}).value(), pool,
                                              {{}, {radius / 3, radius}})
                                .value();
  const DirectedReKl& found = bounds.balls[1].approximation_to_target;
  EXPECT_NEAR(found.log_divergence, std::log(known),
              found.relative_error + 1e-12);
  EXPECT_LT(found.relative_error, 1e-10);
  EXPECT_THAT(bounds.warnings, testing::IsEmpty());
}

void OnEveryVectorTarget(const std::function<void()>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// Crowded, sparse, and some of each.
std::vector<Network> Networks() {
  return {{1000, 0.2, -2, -1.5}, {300, 0.2, -3.2, -3}, {2000, 0.2, -4, -1.5}};
}

TEST(PooledTest, NormalMassesMatchPlainSums) {
  const std::vector<double> radii = {1e-4, 0.003, 0.05, 0.19, 0.215};
  for (const Network& network : Networks()) {
    for (const double center : {0.0, 0.1, -0.22}) {
      std::vector<Wide> known;
      known.reserve(radii.size());
      for (const double r : radii)
        known.push_back(network.LogNormalMass(center, r));
      OnEveryVectorTarget([&] {
        const BallMasses found =
            ComputeBallMass(network.Pool(), {{center}, radii}).value();
        for (size_t k = 0; k < radii.size(); ++k) {
          SCOPED_TRACE(testing::Message() << center << " +- " << radii[k]);
          ExpectHolds(found.masses[k].log_mass, known[k]);
        }
      });
    }
  }
}

TEST(PooledTest, NormalTailsKeepTheirDigitsPastTheQuickSums) {
  const Network network(1000, 0.2, -2, -1.5);
  OnEveryVectorTarget([&] {
    const Measure pool = network.Pool();
    for (const double reach : {0.3, 0.45, 0.55, 0.65, 1.0}) {
      SCOPED_TRACE(reach);
      ExpectHolds(LogMassOf(pool, {0}, reach), network.LogNormalMass(0, reach));
      for (const double radius : {1e-5, 0.05}) {
        ExpectHolds(LogMassOf(pool, {2 * reach}, radius),
                    network.LogNormalMass(2 * reach, radius));
      }
    }
    ExpectHolds(LogMassOf(pool, {0.1}, 1e-300),
                std::log(2e-300L * network.NormalDensity(0.1)));
    EXPECT_NEAR(LogMassOf(pool, {1e100}, 1).value,
                -0.5e200 / Square(std::ranges::max(network.scales)), 1e192);
  });
}

TEST(PooledTest, NormalDensitiesAreWithinTheirStatedRounding) {
  for (const Network& network : Networks()) {
    for (int step = -30; step <= 30; ++step) {
      const double x = 0.0213 * step;
      const Wide known = std::log(network.NormalDensity(x));
      if (known < -10000) continue;  // Past the reference's range.
      OnEveryVectorTarget([&] {
        const LineMeasure line = CoordinateLaw(network.Pool(), 0);
        const double found = line.LogDensity({.base = {x}});
        EXPECT_NEAR(found, known, RoundingError(found, line.RoundingGain()))
            << x;
      });
    }
  }
}

TEST(PooledTest, EqualWeightsDoNotPileUpRounding) {
  const Measure pool =
      Pooled(Normal(Values(200'000, 0.3), {0.7}).value()).value();
  ExpectHolds(LogMassOf(pool, {0.3}, 0.1),
              std::log(std::erf(Wide{0.1} / Wide{0.7} / std::sqrt(2.0L))));
}

TEST(PooledTest, NormalDivergenceMatchesPlainQuadrature) {
  const Network network(600, 0.1, -2.7, -1.3);
  const double known = SquaredDistance(
      [&](Wide x) { return network.NormalDensity(x); }, {}, 0.15, 0.001);
  OnEveryVectorTarget([&] { ExpectDivergence(network.Pool(), 0.15, known); });
}

TEST(PooledTest, OtherFamiliesMatchPlainQuadrature) {
  const Network network(200, 0.1, -2.5, -1.3);
  const auto expect =
      [&](const Measure& measure, Values cuts,
          const std::function<Wide(Wide, double, double)>& law) {
        SCOPED_TRACE(KindName(measure));
        const auto density = [&](Wide x) {
          return network.Mean([&](double a, double b) { return law(x, a, b); });
        };
        ExpectDivergence(
            Pooled(measure).value(), 0.15,
            SquaredDistance(density, std::move(cuts), 0.15, 0.001));
      };
  expect(StudentT({3}, network.locs, network.scales).value(), {},
         [](Wide x, double loc, double scale) {
           const Wide base = 3 + (x - loc) * (x - loc) / scale / scale;
           return 6 * std::sqrt(3.0L) / (kPi * scale * base * base);
         });
  expect(Laplace(network.locs, network.scales).value(), network.locs,
         [](Wide x, double loc, double scale) {
           return std::exp(-std::abs(x - loc) / scale) / (2 * scale);
         });
  Values uppers = network.locs;
  for (size_t i = 0; i < uppers.size(); ++i) uppers[i] += network.scales[i];
  Values edges = network.locs;
  edges.insert(edges.end(), uppers.begin(), uppers.end());
  expect(Uniform(network.locs, uppers).value(), edges,
         [](Wide x, double lower, double length) {
           const double upper = lower + length;
           return x > lower && x < upper ? 1 / (Wide{upper} - lower) : 0;
         });
}

// A pool's polynomials serve only from 64 parts on, so that a mixture of many
// copies of few gates is a check on them.
TEST(PooledTest, ManyGatesAgreeWithTheFewThatTheyRepeat) {
  const Network few(40, 0.3, -1, 0.5);
  Network many = few;
  for (int copy = 1; copy < 4; ++copy) {
    many.locs.insert(many.locs.end(), few.locs.begin(), few.locs.end());
    many.scales.insert(many.scales.end(), few.scales.begin(), few.scales.end());
  }
  const auto divergence = [](const Network& gates) {
    return ComputeReKlBounds(
               ParseMeasure(R"(["normal", 0, 0.2])"),
               Pooled(HardConcrete(gates.scales, gates.locs).value()).value(),
               {{0.01}, {0.25}}, 0.3)
        .value()
        .balls[0]
        .target_to_approximation.log_divergence;
  };
  EXPECT_NEAR(divergence(many), divergence(few), 1e-12);
}

TEST(PooledTest, IsTheMixtureOfTheMarginals) {
  Chance chance;
  const Measure slab = Normal({0.1, -0.4, 2}, {0.3, 1e-200, 1}).value();
  for (int trial = 0; trial < 20; ++trial) {
    const Measure line = ParseMeasure(chance.LineMeasure(1));
    const Measure measure =
        Product({SpikeAndSlab({0.2, 0, 1}, slab).value(),
                 SpikeAndSlab({0.1, 0.7}, line).value(),
                 WithDimension(Laplace({1}, {2}).value(), 4).value(),
                 Mixture({1, 3}, {ParseMeasure(chance.Gaussian(3, 1)), slab})
                     .value(),
                 Pooled(slab).value(), Atom({0, 0.5}).value()})
            .value();
    std::vector<Measure> marginals;
    marginals.reserve(measure.dimension());
    for (int64_t i = 0; i < measure.dimension(); ++i) {
      marginals.push_back(Marginal(measure, {i}).value());
    }
    const Values center = {chance.Between(-1, 1)};
    const double radius = chance.Decades(-3, 1);
    EXPECT_NEAR(LogMassOf(Pooled(measure).value(), center, radius).value,
                LogMassOf(Mixture({}, marginals).value(), center, radius).value,
                1e-11);
  }
}

TEST(PooledTest, TakesTheIndexOfTheThickestCoordinate) {
  const MassIndex gamma =
      DeriveMassIndex(Pooled(Gamma({3, 0.5, 2}, {1}).value()).value(), {})
          .value();
  EXPECT_EQ(gamma.exponent->value, 0.5);
  EXPECT_THAT(gamma.derivation[0], testing::HasSubstr("pool of 3 coordinates"));
  const Measure spiked =
      SpikeAndSlab({0.2, 0.6}, Normal({}, {}).value()).value();
  EXPECT_NEAR(DeriveMassIndex(Pooled(spiked).value(), {})->atom_mass->value,
              0.4, 1e-15);
}

TEST(PooledTest, NeverCopiesOutAStretchedMeasure) {
  const Measure wide =
      WithDimension(Cauchy({}, {}).value(), int64_t{1} << 40).value();
  const Measure pool =
      Pooled(Product({wide, wide, Atom({5}).value()}).value()).value();
  EXPECT_NEAR(LogMassOf(pool, {}, 1).value, std::log(0.5), 1e-12);
}

TEST(PooledTest, PoolsDraws) {
  const Measure pool =
      Pooled(Draws({3, 2, {0, 5, 0.1, 6, 7, 0.2}}).value()).value();
  EXPECT_EQ(ComputeBallMass(pool, {{}, {1}})->masses[0].draws_inside, 3);
}

TEST(PooledTest, RefusesARadialLaw) {
  EXPECT_TRUE(IsRefused(Pooled(Radial({0, 0}, 1).value()),
                        "measure is radial in 2 dimensions",
                        absl::StatusCode::kUnimplemented));
}

}  // namespace
}  // namespace localmass::core
