#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "core/measure/node.h"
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

// These are for the default shape of a gate.
Wide GateOdds(double logit, Wide gate) {
  return std::exp(
      std::log((gate + Wide{0.1}) / (Wide{1.1} - gate)) * (2.0 / 3) - logit);
}

Wide OpenGateMass(double logit, double scale, Wide from, Wide to) {
  const auto above = [&](Wide x) {
    return 1 / (1 + GateOdds(logit, std::clamp<Wide>(x / scale, 0, 1)));
  };
  return std::abs(above(from) - above(to));
}

Wide GateDensity(double logit, double scale, Wide x) {
  const Wide gate = x / scale;
  if (gate <= 0 || gate >= 1) return 0;
  const Wide odds = GateOdds(logit, gate);
  return odds / ((1 + odds) * (1 + odds) * std::abs(scale)) * (2.0 / 3) *
         (1 / (gate + Wide{0.1}) + 1 / (Wide{1.1} - gate));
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
  Values logits = network.scales;
  for (double& logit : logits) logit = 100 * logit - 2;
  Values gate_edges = network.locs;
  gate_edges.push_back(0);
  // The atoms, which the normal law lacks, add their mass.
  Wide atoms = 1;
  for (size_t i = 0; i < logits.size(); ++i) {
    atoms -= OpenGateMass(logits[i], network.locs[i], -1, 1) / logits.size();
  }
  const auto gates = [&](Wide x) {
    return network.Mean([&](double loc, double scale) {
      return GateDensity(100 * scale - 2, loc, x);
    });
  };
  for (const double loc : network.locs) {
    // A narrow gate changes over a tenth of its scale.
    if (std::abs(loc) > 0.02) continue;
    for (int k = 1; k < 20; ++k) gate_edges.push_back(loc * k / 20);
  }
  ExpectDivergence(Pooled(HardConcrete(logits, network.locs).value()).value(),
                   0.15,
                   static_cast<double>(atoms) +
                       SquaredDistance(gates, gate_edges, 0.15, 0.001));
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

TEST(PooledTest, SymmetricFamiliesMatchPlainSums) {
  const Network network(150, 0.2, -4, -1);
  const auto expect = [&](const Measure& measure, Wide (*tail)(Wide)) {
    SCOPED_TRACE(KindName(measure));
    const Measure pool = Pooled(measure).value();
    for (const double center : {0.0, network.locs[0], -3.0}) {
      for (const double radius : {1e-3, 0.02, 0.19, 2.0, 40.0}) {
        SCOPED_TRACE(testing::Message() << center << " +- " << radius);
        const auto sum = [&](bool inside) {
          return network.Mean([&](double loc, double scale) {
            const Wide gap = std::abs(Wide{center} - loc);
            const Wide near = tail(std::abs(gap - radius) / scale);
            const Wide far = tail((gap + radius) / scale);
            const Wide small = gap < radius ? near + far : near - far;
            return (gap < radius) == inside ? 1 - small : small;
          });
        };
        const Wide known =
            sum(true) < 0.5 ? std::log(sum(true)) : std::log1p(-sum(false));
        OnEveryVectorTarget(
            [&] { ExpectHolds(LogMassOf(pool, {center}, radius), known); });
      }
    }
  };
  expect(Laplace(network.locs, network.scales).value(),
         [](Wide z) { return std::exp(-z) / 2; });
  expect(Cauchy(network.locs, network.scales).value(),
         [](Wide z) { return std::atan2(1.0L, z) / kPi; });
  expect(StudentT({2}, network.locs, network.scales).value(), [](Wide z) {
    const Wide root = std::sqrt(2 + z * z);
    return 1 / (root * (root + z));
  });
}

TEST(PooledTest, GatesMatchPlainSums) {
  const Network network(150, 0.2, -1, 0.7);
  const Measure pool =
      Pooled(HardConcrete(network.scales, network.locs).value()).value();
  for (const double center : {0.0, network.locs[0], 0.1}) {
    for (const double radius : {1e-3, 0.02, 0.15}) {
      SCOPED_TRACE(testing::Message() << center << " +- " << radius);
      const Wide from = Wide{center} - radius;
      const Wide to = Wide{center} + radius;
      const Wide known = network.Mean([&](double scale, double logit) {
        Wide mass = OpenGateMass(logit, scale, from, to);
        if (from < 0 && to > 0) mass += 1 / (1 + 1 / GateOdds(logit, 0));
        if (from < scale && to > scale) mass += 1 / (1 + GateOdds(logit, 1));
        return mass;
      });
      OnEveryVectorTarget([&] {
        ExpectHolds(LogMassOf(pool, {center}, radius), std::log(known));
      });
    }
  }
}

// Single laws have formulas of their own, which the references check. Some of
// these lie outside the kernels' ranges.
TEST(PooledTest, ExtremeLawsAndBallsAgreeWithTheMarginals) {
  Chance chance;
  for (int trial = 0; trial < 6; ++trial) {
    const double decades = trial < 3 ? 3 : 35;
    Values locs;
    Values scales;
    Values dofs;
    Values logits;
    for (int i = 0; i < 19; ++i) {
      locs.push_back(chance.Signed(chance.Decades(-decades, decades)));
      scales.push_back(chance.Decades(-decades, decades));
      dofs.push_back(chance.Decades(trial % 2 == 0 ? -0.4 : 1, 9.5));
      logits.push_back(chance.Signed(chance.Decades(-1, 2.05)));
    }
    const HardConcreteShape shape = {chance.Decades(-3, 1),
                                     -chance.Decades(-6, 1),
                                     1 + chance.Decades(-5.9, 1)};
    const Measure measure =
        (trial % 3 == 0   ? Laplace(locs, scales)
         : trial % 3 == 1 ? StudentT(dofs, locs, scales)
                          : HardConcrete(logits, locs, shape))
            .value();
    std::vector<Measure> marginals;
    marginals.reserve(measure.dimension());
    for (int64_t i = 0; i < measure.dimension(); ++i) {
      marginals.push_back(Marginal(measure, {i}).value());
    }
    const Measure mixture = Mixture({}, marginals).value();
    const Measure pool = Pooled(measure).value();
    const Values radii = {1e-310, 1e-120, 1e-9, 0.01, 3, 1e6, 1e120, 1e300};
    for (const double center : {0.0, 1e-310, locs[0], locs[1] / 3, -1e250}) {
      const BallMasses known =
          ComputeBallMass(mixture, {{center}, radii}).value();
      const BallMasses found = ComputeBallMass(pool, {{center}, radii}).value();
      for (size_t k = 0; k < radii.size(); ++k) {
        SCOPED_TRACE(testing::Message()
                     << trial << ": " << center << " +- " << radii[k]);
        const Estimate& mass = found.masses[k].log_mass;
        EXPECT_LE(mass.lower, known.masses[k].log_mass.upper);
        EXPECT_GE(mass.upper, known.masses[k].log_mass.lower);
        if (mass.value == kLogZero) continue;
        EXPECT_LE(mass.upper - mass.lower, 1e-10 * (1 + std::abs(mass.value)));
      }
    }
  }
}

TEST(PooledTest, PackedLawsKeepTheirTailsAndHoles) {
  const Network network(100, 0.2, -2, -1);
  Values dofs(100, 5);
  dofs[37] = 1.5;
  const LineMeasure students = CoordinateLaw(
      Pooled(StudentT(dofs, network.locs, network.scales).value()).value(), 0);
  EXPECT_EQ(students.Tails().index, 1.5);
  EXPECT_NEAR(students.LogDensity({{1e90}}) - students.LogDensity({{1e290}}),
              2.5 * std::log(1e200), 1e-11);
  const Measure gates =
      Pooled(HardConcrete({0}, network.scales).value()).value();
  const double last = std::ranges::max(network.scales);
  EXPECT_EQ(CoordinateLaw(gates, 0).Hull(), std::pair(0.0, last));
  EXPECT_EQ(LogMassOf(gates, {-1}, 1).value, kLogZero);
  EXPECT_EQ(DeriveMassIndex(gates, {last / 2})->exponent->value, 1);
  EXPECT_EQ(DeriveMassIndex(gates, {last})->exponent->value, 0);
}

TEST(PooledTest, DivergenceOfSeveralFamiliesIsThatOfTheirMarginals) {
  const Network few(16, 0.3, -2, -0.5);
  // The 48 marginals are summed one by one, and the pool's 192 laws in a tree.
  const std::vector<Measure> layers = {
      Laplace(few.locs, few.scales).value(),
      SpikeAndSlab(few.scales, StudentT({4}, few.locs, few.scales).value())
          .value(),
      HardConcrete(few.scales, few.locs).value()};
  std::vector<Measure> marginals;
  std::vector<Measure> copies;
  for (const Measure& layer : layers) {
    for (int64_t i = 0; i < 16; ++i) {
      marginals.push_back(Marginal(layer, {i}).value());
    }
    copies.insert(copies.end(), 4, layer);
  }
  const Measure prior =
      ParseMeasure(R"(["spike_and_slab", 0.5, ["cauchy", 0, 1]])");
  const auto compare = [&](const Measure& q, double alpha) {
    return ComputeReKlBounds(prior, q, {{0.01}, {0.05, kInf}}, alpha).value();
  };
  for (const double alpha : {0.3, 1.0}) {
    const ReKlBounds known = compare(Mixture({}, marginals).value(), alpha);
    const ReKlBounds found =
        compare(Pooled(Product(copies).value()).value(), alpha);
    for (size_t k = 0; k < 2; ++k) {
      EXPECT_NEAR(found.balls[k].target_to_approximation.log_divergence,
                  known.balls[k].target_to_approximation.log_divergence, 1e-12);
      EXPECT_THAT(
          found.balls[k].approximation_to_target.log_divergence,
          testing::DoubleNear(
              known.balls[k].approximation_to_target.log_divergence, 1e-12));
    }
  }
}

TEST(PooledTest, CountsManyAtomsExactly) {
  constexpr int kCount = 100'000;
  Values locs(kCount);
  Values scales(kCount);
  // A quarter are pruned, and one is free. The others are fixed at integers.
  for (int i = 0; i < kCount; ++i) locs[i] = i % 4 == 0 ? 0 : kCount / 2 - i;
  scales[0] = 1e-3;
  const Measure slab =
      MeasureOfFamily(kNormalOrAtomFamily, {locs, scales}).value();
  const Measure pool = Pooled(SpikeAndSlab({0.2}, slab).value()).value();
  const Values radii = {30'000, 7, 7, 1e-1, 49'998.5};
  const Balls balls = {{0}, radii};
  const BallMasses masses = ComputeBallMass(pool, balls).value();
  const ReKlBounds bounds =
      ComputeReKlBounds(Atom({0}).value(), pool, balls).value();
  constexpr int kAtomsAtZero = kCount / 4 - 1;
  const Wide at_zero = 0.2 + (1 - Wide{0.2}) * kAtomsAtZero / kCount;
  for (size_t k = 0; k < radii.size(); ++k) {
    const auto outside = std::ranges::count_if(
        locs, [&](double loc) { return std::abs(loc) >= radii[k]; });
    const Wide missing = (1 - Wide{0.2}) * outside / kCount;
    ExpectHolds(masses.masses[k].log_mass, std::log1p(-missing));
    const Wide gap = 1 - std::sqrt(at_zero);
    const DirectedReKl& found = bounds.balls[k].approximation_to_target;
    EXPECT_NEAR(found.log_divergence,
                std::log(gap * gap + (1 - missing - at_zero)),
                found.relative_error);
    EXPECT_LT(found.relative_error, 1e-11);
  }
  EXPECT_THAT(masses.warnings, testing::IsEmpty());
  EXPECT_EQ(ComputeBallMass(pool, {{0.1}, {9, 0.9}})->warnings.at(0).code,
            "MASS_ON_BOUNDARY");
}

TEST(PooledTest, PackedLawsAreNotLimited) {
  const Measure pool =
      Pooled(Laplace(Values(4'000'001, 0.25), {2}).value()).value();
  for (const double radius : {3.0, 60.0}) {
    ExpectHolds(LogMassOf(pool, {0.25}, radius),
                std::log1p(-std::exp(-Wide{radius} / 2)));
  }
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
                 ParseMeasure(R"(["normal_or_atom", [0, 0.3, 1], [0, 0, 2]])"),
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
