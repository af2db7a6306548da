#include "core/transport/normal_map.h"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "gtest/gtest.h"

namespace localmass::core {
namespace {

using Map = std::shared_ptr<const NormalMap>;
using Function = std::function<double(double)>;
constexpr double kPi = std::numbers::pi;

absl::StatusOr<Map> TryMapOf(const Measure& measure) {
  const Context context;
  Work work(context);
  return NormalMap::Of(measure, work);
}

Map MapOf(const absl::StatusOr<Measure>& measure) {
  return TryMapOf(measure.value()).value();
}

Values Image(const Map& map, const Values& z) {
  Values w(map->outputs());
  map->Apply(z, absl::MakeSpan(w));
  return w;
}

double Phi(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// The least z whose image is above w.
double ScoreOf(const Map& map, double w) {
  double low = -39;
  double high = 39;
  for (int i = 0; i < 90; ++i) {
    const double middle = (low + high) / 2;
    (Image(map, {middle})[0] > w ? high : low) = middle;
  }
  return high;
}

// Of (from, to].
double MassOf(const Map& map, double from, double to) {
  const double a = ScoreOf(map, from);
  const double b = ScoreOf(map, to);
  if (b - a < 1e-6) {
    return (b - a) * std::exp(-Square(a + b) / 8) / std::sqrt(2 * kPi);
  }
  return a < 0 ? Phi(b) - Phi(a) : Phi(-a) - Phi(-b);
}

// Checks narrow and wide intervals between two distances from a place. `mass`
// is, up to a constant and a sign, that within a distance.
void ExpectMasses(const Map& map, double place, double sign, double nearest,
                  double farthest, const Function& mass) {
  constexpr int kSteps = 150;
  for (int i = 0; i <= kSteps; ++i) {
    const double log_distance =
        std::lerp(std::log(nearest), std::log(farthest), 1.0 * i / kSteps);
    for (const double share : {0.99, 0.5}) {
      const double far = place + sign * std::exp(log_distance);
      const double near = place + share * sign * std::exp(log_distance);
      const double expected =
          std::abs(mass(std::abs(far - place)) - mass(std::abs(near - place)));
      ASSERT_NEAR(MassOf(map, std::min(near, far), std::max(near, far)),
                  expected, map->error() * expected)
          << "between " << near << " and " << far;
    }
  }
}

TEST(NormalMapTest, FollowsGammaLawsFromTheirPolesToTheirTails) {
  for (const double shape : {0.002, 0.3, 1.0, 4.0}) {
    SCOPED_TRACE(shape);
    const Map map = MapOf(Gamma({shape}, {2}));
    ExpectMasses(map, 0, 1, std::max(std::pow(1e-90, 1 / shape), 1e-270), 1,
                 [&](double x) { return boost::math::gamma_p(shape, 2 * x); });
    ExpectMasses(map, 0, 1, 1, 100,
                 [&](double x) { return boost::math::gamma_q(shape, 2 * x); });
    EXPECT_GT(Image(map, {-100})[0], 0);
  }
}

TEST(NormalMapTest, FollowsBothEdgesOfBoundedLaws) {
  const Map beta = MapOf(Beta({2.5}, {0.4}));
  ExpectMasses(beta, 0, 1, 1e-35, 0.7,
               [](double x) { return boost::math::ibeta(2.5, 0.4, x); });
  ExpectMasses(beta, 1, -1, 1e-9, 0.7,
               [](double x) { return boost::math::ibeta(0.4, 2.5, x); });
  EXPECT_LT(Image(beta, {100})[0], 1);
  const Function quarter = [](double x) { return x / 4; };
  const Map uniform = MapOf(Uniform({-4}, {0}));
  ExpectMasses(uniform, 0, -1, 1e-90, 4, quarter);
  ExpectMasses(uniform, -4, 1, 1e-8, 4, quarter);
  ExpectMasses(MapOf(Uniform({-1}, {3})), 0, 1, 1e-8, 3, quarter);
}

TEST(NormalMapTest, FollowsLawsWithAnEdge) {
  ExpectMasses(MapOf(HalfCauchy({2})), 0, 1, 1e-80, 10,
               [](double x) { return 2 * std::atan(x / 2) / kPi; });
  const Map inverse_gamma = MapOf(InverseGamma({3}, {2}));
  ExpectMasses(inverse_gamma, 0, 1, 0.03, 1,
               [](double x) { return boost::math::gamma_q(3, 2 / x); });
  ExpectMasses(inverse_gamma, 0, 1, 1, 1e25,
               [](double x) { return boost::math::gamma_p(3, 2 / x); });
  ExpectMasses(MapOf(LogUniform({1e-50}, {1})), 0, 1, 1e-49, 0.9,
               [](double x) { return std::log10(x) / 50; });
  ExpectMasses(MapOf(Truncated(*Normal({}, {}), {20}, {})), 20, 1, 1e-6, 5,
               [](double x) { return Phi(-20 - x) / Phi(-20); });
}

TEST(NormalMapTest, FollowsHeavyTails) {
  ExpectMasses(MapOf(Cauchy({3}, {2})), 3, -1, 1e-3, 1e90,
               [](double x) { return std::atan(2 / x) / kPi; });
  const Map log_normal = MapOf(LogNormal({1}, {3}));
  ExpectMasses(log_normal, 0, 1, 1e-24, 1,
               [](double x) { return Phi((std::log(x) - 1) / 3); });
  ExpectMasses(log_normal, 0, 1, 1, 1e25,
               [](double x) { return Phi((1 - std::log(x)) / 3); });
  const Map student = MapOf(StudentT({0.02}, {0}, {1}));
  ExpectMasses(student, 0, 1, 1, 1e130, [](double x) {
    return boost::math::ibeta(0.01, 0.5, 0.02 / (0.02 + x * x)) / 2;
  });
}

TEST(NormalMapTest, FollowsPolesAndZerosInside) {
  const Map horseshoe = MapOf(Horseshoe({0}, {1}));
  const double constant = 1 / std::sqrt(2 * kPi * kPi * kPi);
  for (const double sign : {-1, 1}) {
    ExpectMasses(horseshoe, 0, sign, 1e-12, 1e-4, [&](double x) {
      return constant * x * (2 - std::numbers::egamma - std::log(x * x / 2));
    });
  }
  for (int step = 0; step < 128; ++step) {
    const double x = 1e-4 * std::pow(1.1, step);
    const double density =
        constant * std::exp(x * x / 2) * boost::math::expint(1, x * x / 2);
    EXPECT_NEAR(MassOf(horseshoe, 0.999 * x, 1.001 * x) / (0.002 * x * density),
                1, 1e-4);
  }
  ExpectMasses(MapOf(Radial({0}, 3)), 0, 1, 3e-4, 1,
               [](double x) { return x * x * x / 2; });
}

TEST(NormalMapTest, IsFlatAtAtoms) {
  const Map spike = MapOf(SpikeAndSlab({0.3}, *Laplace({1}, {2})));
  EXPECT_NEAR(MassOf(spike, -1e-300, 0), 0.3, 1e-9);
  ExpectMasses(spike, 0, -1, 1e-8, 3, [](double x) {
    return 0.35 * std::exp(-0.5) * std::expm1(-x / 2);
  });
  const Map gate = MapOf(HardConcrete({0.5}, {1}));
  const Function below = [](double x) {
    return 1 / (1 + std::exp(0.5 - 2.0 / 3 * std::log((x + 0.1) / (1.1 - x))));
  };
  EXPECT_NEAR(MassOf(gate, -1, 0), below(0), 1e-9);
  EXPECT_NEAR(MassOf(gate, std::nextafter(1, 0), 2), 1 - below(1), 1e-9);
  ExpectMasses(gate, 0, 1, 1e-8, 0.999, below);
  const Map atoms = MapOf(Mixture({1, 3}, {*Atom({5}), *Atom({-2})}));
  EXPECT_NEAR(MassOf(atoms, -3, 4), 0.75, 1e-12);
}

TEST(NormalMapTest, FindsNarrowAndDistantComponents) {
  const Map map = MapOf(Mixture(
      {0.5, 1e-3, 0.499},
      {*Normal({0}, {1}), *Normal({1}, {1e-6}), *Uniform({1e6}, {2e6})}));
  ExpectMasses(map, 1, 1, 1e-8, 3, [](double x) {
    return 0.5 * Phi(1 + x) + 1e-3 * Phi(x / 1e-6);
  });
  ExpectMasses(map, 1e6, 1, 1, 1e6, [](double x) { return 0.499e-6 * x; });
}

// Each kind of part, in two coordinates.
std::vector<Measure> PartsInThePlane() {
  const Measure singular = *GaussianFromFactor({1, 2}, {2, 1, {3, 4}});
  const Measure radial = *Radial({1, -1}, 3, 0, 2);
  return {singular, radial, *Product({*Atom({7}), *StudentT({3}, {1}, {2})}),
          *Mixture({1, 3}, {*Normal({10, 10}, {1, 2}), radial}),
          *SpikeAndSlab({0.2, 0.6}, *Gamma({2}, {1}))};
}

TEST(NormalMapTest, GivesEachPartItsLaw) {
  const Map map = MapOf(Product(PartsInThePlane()));
  ASSERT_EQ(map->inputs(), 1 + 3 + 1 + 4 + 2);
  constexpr size_t kDraws = 20'000;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Values z(kDraws * map->inputs());
  std::ranges::generate(z, [&] { return normal(random); });
  Values all(kDraws * map->outputs());
  map->Apply(z, absl::MakeSpan(all));
  Values shares(6);
  for (size_t i = 0; i < kDraws; ++i) {
    const double* w = &all[i * map->outputs()];
    ASSERT_NEAR(4 * (w[0] - 1), 3 * (w[1] - 2), 1e-12);
    ASSERT_EQ(w[4], 7);
    shares[0] += w[0] < 4;
    shares[1] += std::hypot(w[2] - 1, w[3] + 1) < 1.5 && w[2] > 1;
    shares[2] += w[5] < 1 + 2 * std::sqrt(3);
    shares[3] += w[6] > 5;
    shares[4] += w[8] == 0;
    shares[5] += w[9] == 0;
  }
  const Values expected = {Phi(1), 27.0 / 128, 0.75 + 0.5 / kPi,
                           0.25,   0.2,        0.6};
  for (size_t k = 0; k < shares.size(); ++k) {
    EXPECT_NEAR(shares[k] / kDraws, expected[k], 0.012) << k;
  }
}

TEST(NormalMapTest, PullsGradientsBack) {
  const Map map = MapOf(Product(PartsInThePlane()));
  const Values in_w = {1, -2, 3, 0.5, 9, -1, 2, 4, -3, 1.5};
  for (const double phase : {0.3, 2.0, 4.1}) {
    Values z(map->inputs());
    for (size_t k = 0; k < z.size(); ++k) {
      z[k] = 1.5 * std::sin(phase + static_cast<double>(k));
    }
    Values in_z(z.size(), 99);
    map->PullBack(z, in_w, absl::MakeSpan(in_z));
    for (size_t k = 0; k < z.size(); ++k) {
      double difference = 0;
      for (const double step : {1e-6, -1e-6}) {
        Values moved = z;
        moved[k] += step;
        const Values w = Image(map, moved);
        for (size_t j = 0; j < w.size(); ++j) {
          difference += in_w[j] * w[j] / (2 * step);
        }
      }
      EXPECT_NEAR(in_z[k], difference, 1e-6) << k;
    }
  }
}

TEST(NormalMapTest, IsExactForNormalsAndAtoms) {
  const Map normal = MapOf(Normal({1, 2}, {3, 4}));
  EXPECT_EQ(normal->error(), 0);
  EXPECT_EQ(Image(normal, {50, -1}), (Values{151, -2}));
  const Map atom = MapOf(Atom({1, 2}));
  EXPECT_EQ(atom->inputs(), 1);
  EXPECT_EQ(Image(atom, {0.3}), (Values{1, 2}));
}

TEST(NormalMapTest, TabulatesEachLawOnce) {
  const auto spent_on = [](const absl::StatusOr<Measure>& measure) {
    const Context context;
    Work work(context);
    EXPECT_TRUE(NormalMap::Of(*measure, work).ok());
    return work.spent();
  };
  EXPECT_EQ(spent_on(Horseshoe({0, 1, 2}, {3, 4, 5})),
            spent_on(Horseshoe({0}, {1})));
  EXPECT_EQ(spent_on(Product({*Gamma({2}, {3}), *Gamma({2, 2}, {3})})),
            spent_on(Gamma({2}, {3})));
}

TEST(NormalMapTest, RefusesDraws) {
  EXPECT_TRUE(
      absl::IsUnimplemented(TryMapOf(*Draws({3, 1, {1, 2, 3}})).status()));
}

}  // namespace
}  // namespace localmass::core
