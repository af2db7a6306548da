#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/strings/str_format.h"
#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {
namespace {

MassIndex Derived(const std::string& measure, const Values& center) {
  return DeriveMassIndex(ParseMeasure(measure), center).value();
}

// The curve of fall(depth) = -log m at depths log(1 / r) from first to last.
MassIndex Estimated(const std::function<double(double)>& fall, double first,
                    double last, int count, bool geometric = false) {
  MassCurve curve{.dimension = 1};
  for (int i = 0; i < count; ++i) {
    const double share = i / (count - 1.0);
    const double depth = geometric ? first * std::pow(last / first, share)
                                   : std::lerp(first, last, share);
    curve.log_radii.push_back(-depth);
    curve.log_masses.push_back(-fall(depth));
  }
  return EstimateMassIndex(curve).value();
}

TEST(DerivedIndexTest, PowerLaws) {
  struct Row {
    const char* measure;
    Values center;
    double exponent;
    double log_index;
  };
  for (
      const Row& row : std::vector<Row>{
          {R"(["normal", 0, 1])", {1e4}, 1, 0},
          {R"(["horseshoe", 0, [1, 2, 3]])", {0, 0, 1}, 3, 2},
          {R"(["gamma", 0.25, 2])", {0}, 0.25, 0},
          {R"(["beta", 2, 7])", {1}, 7, 0},
          {R"(["radial", [0, 0], 3, -2, 1])", {}, 3, -2},
          {R"(["radial", [0, 0], 3, -2, 1])", {0.1}, 2, 0},
          {R"(["spike_and_slab", 0.5, ["normal", [0, 0], 1]])", {0, 1}, 1, 0},
          {R"(["mixture", [1, 1e-300], [["normal", 0, 1], ["horseshoe", 0, 1]]])",
           {0},
           1,
           1},
          {R"(["product", [["atom", 0], ["gamma", 3, 1]]])", {}, 3, 0},
          {R"(["covariance", 0, [[1, 2], [2, 4]]])", {0.1, 0.2}, 1, 0},
      }) {
    SCOPED_TRACE(row.measure);
    const MassIndex index = Derived(row.measure, row.center);
    ASSERT_EQ(index.regime, Regime::kPowerLaw);
    EXPECT_EQ(index.exponent.value().value, row.exponent);
    EXPECT_EQ(index.log_index.value().value, row.log_index);
    EXPECT_DOUBLE_EQ(index.power_index.value().value * row.exponent,
                     static_cast<double>(index.dimension));
    EXPECT_FALSE(index.derivation.empty());
  }
}

TEST(DerivedIndexTest, IndexZeroAndInfinity) {
  struct Row {
    const char* measure;
    Values center;
    Regime regime;
    double index;
  };
  for (const Row& row : std::vector<Row>{
           {R"(["uniform", 0, 1])", {-1e-300}, Regime::kHole, 0},
           {R"(["covariance", 0, [[1, 2], [2, 4]]])",
            {0.1, 0.2001},
            Regime::kHole,
            0},
           {R"(["log_normal", 0, 1])", {0}, Regime::kSuperPolynomial, 0},
           {R"(["radial", 0, 0, -1, 1])", {0}, Regime::kSubPolynomial, kInf},
           {R"(["atom", [1, 2]])", {1, 2}, Regime::kAtom, kInf},
       }) {
    SCOPED_TRACE(row.measure);
    const MassIndex index = Derived(row.measure, row.center);
    EXPECT_EQ(index.regime, row.regime);
    EXPECT_EQ(index.power_index.value().value, row.index);
    EXPECT_FALSE(index.log_index.has_value());
  }
  EXPECT_DOUBLE_EQ(
      Derived(R"(["spike_and_slab", [0.5, 0.2], ["normal", 0, 1]])", {})
          .atom_mass.value()
          .value,
      0.1);
}

TEST(CurveIndexTest, RecoversPowerAndLogExponents) {
  Chance chance;
  for (int round = 0; round < 100; ++round) {
    const double a = chance.Decades(-0.5, 1.3);
    const double b = chance.Between(-3, std::min(3.0, 2 * a));
    const double shift = chance.OneOf({0, 1});
    SCOPED_TRACE(absl::StrFormat("a %g b %g shift %g", a, b, shift));
    const MassIndex index =
        Estimated([&](double t) { return 3 + a * t - b * std::log(t + shift); },
                  3, chance.OneOf({30, 600}), chance.OneOf({24, 60}),
                  chance.OneOf({true, false}));
    ASSERT_EQ(index.regime, Regime::kPowerLaw);
    EXPECT_EQ(index.basis, Basis::kNumerical);
    EXPECT_NEAR(index.exponent.value().value, a, 1e-5 * a);
    EXPECT_NEAR(index.log_index.value().value, b, 1e-3);
  }
}

// The paper's measure with no index.
TEST(CurveIndexTest, FindsUpperAndLowerIndices) {
  Chance chance;
  for (int round = 0; round < 100; ++round) {
    const double low = chance.Decades(-0.7, 0.7);
    const double high = low * chance.Between(1.4, 4);
    const double growth = 2 * high / low;
    const int turns = chance.OneOf({6, 9, 12});
    SCOPED_TRACE(absl::StrFormat("%g to %g, %d turns", low, high, turns));
    const auto fall = [&](double t) {
      const double n = std::floor(std::log(t) / std::log(growth));
      const double start = std::pow(growth, n);
      const bool even = std::fmod(n, 2) == 0;
      return std::lerp((even ? low : high) * start,
                       (even ? high : low) * start * growth,
                       (t / start - 1) / (growth - 1));
    };
    const MassIndex index =
        Estimated(fall, 1, std::pow(growth, turns), 8 * turns + 1, true);
    ASSERT_EQ(index.regime, Regime::kOscillating);
    EXPECT_FALSE(index.power_index.has_value());
    EXPECT_NEAR(index.upper_power_index.value(), 1 / low, 1e-9);
    EXPECT_NEAR(index.lower_power_index.value(), 1 / high, 1e-9);
  }
}

TEST(CurveIndexTest, ABoundedWobbleIsNoOscillation) {
  const MassIndex index =
      Estimated([](double t) { return 2 * t + std::sin(t); }, 1, 300, 400);
  ASSERT_EQ(index.regime, Regime::kPowerLaw);
  EXPECT_NEAR(index.exponent.value().value, 2, 0.02);
}

TEST(CurveIndexTest, ReadsTheOtherRegimes) {
  const auto regime = [](const std::function<double(double)>& fall) {
    return Estimated(fall, 2, 40, 30).regime;
  };
  EXPECT_EQ(regime([](double t) { return -std::log(0.2 + std::exp(-t)); }),
            Regime::kAtom);
  EXPECT_EQ(regime([](double t) { return t * t / 2; }),
            Regime::kSuperPolynomial);
  EXPECT_EQ(regime([](double t) { return std::exp(t); }),
            Regime::kSuperPolynomial);
  EXPECT_EQ(regime([](double t) { return std::log1p(t); }),
            Regime::kSubPolynomial);
  EXPECT_EQ(regime([](double t) { return t < 30 ? t : kInf; }), Regime::kHole);
  const MassIndex few = Estimated([](double t) { return t; }, 1, 3, 3);
  EXPECT_EQ(few.regime, Regime::kUndetermined);
  EXPECT_EQ(few.warnings.at(0).code, "CURVE_UNSETTLED");
}

// Once the radii are well below a law's scale, its curve must not mislead.
TEST(CurveIndexTest, AgreesWithTheDerivedIndexOrAbstains) {
  Chance chance;
  int determined = 0;
  constexpr int kRounds = 200;
  for (int round = 0; round < kRounds; ++round) {
    const std::string text = chance.LineMeasure(0.5);
    const double center = chance.OneOf({0.0, 0.0, 0.5});
    // A curve's log masses must stay above -1e100, and an inverse gamma's fall
    // fast.
    const int deepest = absl::StrContains(text, "inverse_gamma") ? 200 : 300;
    const double last = chance.OneOf({14, 30, deepest});
    if (absl::StrContains(text, "mixture")) continue;  // May cross over late.
    SCOPED_TRACE(absl::StrFormat("%s at %g to depth %g", text, center, last));
    const Measure measure = ParseMeasure(text);
    const MassIndex index = Estimated(
        [&](double t) {
          return -LogMassOf(measure, {center}, std::exp(-t)).value;
        },
        1, last, 24);
    if (index.regime == Regime::kUndetermined) continue;
    ++determined;
    const MassIndex right = Derived(text, {center});
    EXPECT_EQ(index.regime, right.regime);
    if (index.regime != Regime::kPowerLaw || index.regime != right.regime)
      continue;
    EXPECT_LE(index.exponent.value().lower, right.exponent.value().value);
    EXPECT_GE(index.exponent.value().upper, right.exponent.value().value);
    if (!index.log_index) continue;
    EXPECT_LE(index.log_index->lower, right.log_index.value().value);
    EXPECT_GE(index.log_index->upper, right.log_index.value().value);
  }
  EXPECT_GT(determined, kRounds * 2 / 3);
}

TEST(CurveIndexTest, UnequalScalesAreNoEndlessSteepening) {
  const Measure normal = Normal({}, {1, 0.03, 0.001}).value();
  MassCurve curve{.dimension = 3};
  for (int i = 0; i < 24; ++i) {
    curve.log_radii.push_back(-0.5 - 0.28 * i);
    curve.log_masses.push_back(
        LogMassOf(normal, {}, std::exp(curve.log_radii.back())).value);
  }
  EXPECT_EQ(EstimateMassIndex(curve).value().regime, Regime::kUndetermined);
}

TEST(CurveIndexTest, CountsOfDrawsGiveTheExponent) {
  Chance chance;
  int determined = 0;
  int covered = 0;
  for (int round = 0; round < 100; ++round) {
    std::vector<double> distances(5000);
    for (double& distance : distances) distance = chance.Between(0, 1);
    std::ranges::sort(distances);
    const MassIndex index = Estimated(
        [&](double t) {
          const auto count = std::ranges::lower_bound(distances, std::exp(-t)) -
                             distances.begin();
          return -std::log(static_cast<double>(count) / 5000);
        },
        0.5, 4, 24);
    if (index.regime == Regime::kUndetermined) continue;
    ++determined;
    const Estimate exponent = index.exponent.value();
    if (exponent.lower <= 1 && 1 <= exponent.upper) ++covered;
  }
  EXPECT_GE(determined, 70);
  EXPECT_GE(covered, 0.9 * determined);
}

TEST(CurveIndexTest, RefusesWhatIsNoMassCurve) {
  EXPECT_TRUE(IsRefused(EstimateMassIndex({1, {-1, -2}, {-1}}), "same number"));
  EXPECT_TRUE(IsRefused(EstimateMassIndex({1, {-1, -2}, {-2, -1}}),
                        "curve.log_masses[1] is -1"));
  EXPECT_TRUE(IsRefused(EstimateMassIndex({1, {-1}, {0.5}}), "log_masses[0]"));
  EXPECT_TRUE(IsRefused(EstimateMassIndex({0, {-1}, {-1}}), "dimension is 0"));
}

}  // namespace
}  // namespace localmass::core
