#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/mass/gaussian_contour.h"
#include "core/mass/gaussian_series.h"
#include "core/testing/cases.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

void ExpectOverlap(const Estimate& a, const Estimate& b) {
  EXPECT_LE(a.lower, b.upper);
  EXPECT_LE(b.lower, a.upper);
}

void ExpectGrowth(const std::string& measure, const Balls& balls) {
  SCOPED_TRACE(absl::StrFormat("%s at %.17g", measure, balls.center[0]));
  const auto answer = ComputeBallMass(ParseMeasure(measure), balls);
  if (IsRefused(answer, "the limit")) return;
  ASSERT_TRUE(answer.ok()) << answer.status();
  double floor = -kInf;
  for (const BallMass& ball : answer->masses) {
    SCOPED_TRACE(absl::StrFormat("radius %.17g", ball.radius));
    const auto [value, lower, upper] = ball.log_mass;
    ASSERT_TRUE(lower <= value && value <= upper && upper <= 0);
    ASSERT_GE(upper, floor - 1e-300);
    if (value > -kInf && answer->warnings.empty()) {
      ASSERT_LE(upper - lower, 2e-6 * std::max(1.0, -value));
    }
    floor = std::max(floor, lower);
  }
}

TEST(MassPropertyTest, GrowsWithTheRadiusOnTheLine) {
  Chance chance;
  for (int round = 0; round < 600; ++round) {
    const double decades = chance.OneOf({1, 4, 12, 250});
    const double place = chance.Signed(chance.Decades(-decades, decades));
    const Balls balls{{chance.OneOf({0.0, 1.0, place})},
                      chance.Radii(12, -decades - 3, decades + 1)};
    ExpectGrowth(chance.LineMeasure(decades), balls);
  }
}

TEST(MassPropertyTest, GrowsWithTheRadiusForGaussians) {
  Chance chance;
  for (int round = 0; round < 300; ++round) {
    const double decades = chance.OneOf({1, 4, 12, 150});
    const Balls balls{{0}, chance.Radii(40, -decades - 3, decades + 1)};
    ExpectGrowth(chance.Gaussian(chance.OneOf({2, 3, 7, 40}), decades), balls);
  }
}

// The contour integral and the line's closed forms share no code.
TEST(MassPropertyTest, AFlatGaussianMatchesTheLine) {
  Chance chance;
  for (int round = 0; round < 2000; ++round) {
    const double mean = chance.OneOf({0.0, chance.Decades(-2, 5)});
    const double radius =
        chance.OneOf({chance.Decades(-300, 2), chance.Decades(-2, 1.5),
                      std::abs(mean + chance.Between(-30, 30))});
    SCOPED_TRACE(absl::StrFormat("mean %.17g radius %.17g", mean, radius));
    const Measure line = Normal({mean}, {}).value();
    const Estimate flat =
        LogMassOf(Product({line, Atom({0}).value()}).value(), {}, radius);
    ExpectOverlap(flat, LogMassOf(line, {}, radius));
    EXPECT_LE(flat.upper - flat.lower, 1e-7 * -flat.value + 1e-300);
  }
}

TEST(MassPropertyTest, TheSeriesMatchesTheContour) {
  Chance chance;
  const Context context;
  Work work(context);
  int served = 0;
  for (int round = 0; round < 2000; ++round) {
    GaussianSpectrum spectrum;
    const double decades = chance.OneOf({0.0, 0.5, 4.0});
    const double reach = chance.OneOf({0.0, 2.0, 20.0});
    for (int axes = chance.OneOf({1, 2, 5, 20, 64}); axes > 0; --axes) {
      spectrum.scales.push_back(chance.Decades(0, decades));
      spectrum.offsets.push_back(chance.Between(-reach, reach) *
                                 spectrum.scales.back());
    }
    const double radius = chance.Decades(chance.OneOf({-300, -2, 0}), 1);
    const std::optional<LogMass> series = GaussianSeries(spectrum).Mass(radius);
    if (!series) continue;
    ++served;
    const LogMass contour = *GaussianContour(spectrum, true).Mass(radius, work);
    EXPECT_NEAR(series->value, contour.value, series->error + contour.error)
        << round;
    EXPECT_LT(series->error, 3e-13 * std::max(1.0, -series->value)) << round;
  }
  EXPECT_GT(served, 1000);
}

TEST(MassPropertyTest, ALargeCovarianceHasTheMassOfItsAxes) {
  constexpr int kSide = 150;
  Chance chance;
  const Values turn = chance.Orthogonal(kSide).values;
  for (const double decades : {0.5, 3.0}) {
    Matrix covariance{kSide, kSide, Values(turn.size())};
    Values scales(kSide);
    Values mean(kSide);
    for (int k = 0; k < kSide; ++k) {
      scales[k] = chance.Decades(-decades, 0);
      for (int i = 0; i < kSide; ++i) {
        mean[i] += turn[i * kSide + k] * scales[k];
        for (int j = 0; j < kSide; ++j) {
          covariance.values[i * kSide + j] +=
              turn[i * kSide + k] * turn[j * kSide + k] * scales[k] * scales[k];
        }
      }
    }
    const Measure dense = GaussianFromCovariance(mean, covariance).value();
    for (const double radius : {1e-9, 0.3, 5.0}) {
      const Estimate found = LogMassOf(dense, {}, radius);
      ExpectOverlap(found, LogMassOf(*Normal(scales, scales), {}, radius));
      EXPECT_LT(found.upper - found.lower, 1e-5);
    }
  }
}

TEST(MassPropertyTest, ShiftsAndScalingsChangeNothing) {
  using Factory = absl::StatusOr<Measure> (*)(Values, Values);
  Chance chance;
  for (int round = 0; round < 300; ++round) {
    const auto family = chance.OneOf<Factory>(
        {Normal, Laplace, Cauchy, Horseshoe,
         [](Values loc, Values scale) {
           return StudentT({2.5}, std::move(loc), std::move(scale));
         },
         [](Values loc, Values scale) {
           return Radial(std::move(loc), 0.5, 0.25, scale[0]);
         }});
    // Whole numbers and powers of 2, so that the inputs move without rounding.
    const double center = std::round(chance.Between(-3, 3));
    const double shift = std::round(chance.Between(-1e12, 1e12));
    const double unit = std::exp2(std::round(chance.Between(-800, 800)));
    const double radius = chance.Decades(-20, 2);
    SCOPED_TRACE(round);
    ExpectOverlap(LogMassOf(family({0}, {2}).value(), {center}, radius),
                  LogMassOf(family({shift * unit}, {2 * unit}).value(),
                            {(shift + center) * unit}, radius * unit));
  }
}

TEST(MassPropertyTest, RotationsChangeNothing) {
  Chance chance;
  for (int round = 0; round < 200; ++round) {
    const int dimension = chance.OneOf({2, 3, 9});
    const Matrix turn = chance.Orthogonal(dimension);
    Matrix factor = turn;
    Values scales(dimension);
    Values center(dimension);
    Values turned_center(dimension);
    for (int j = 0; j < dimension; ++j) {
      scales[j] = chance.Decades(-2, 1);
      center[j] = chance.Between(-3, 3) * scales[j];
      for (int i = 0; i < dimension; ++i) {
        factor.values[i * dimension + j] *= scales[j];
        turned_center[i] += turn.values[i * dimension + j] * center[j];
      }
    }
    const double radius = chance.Decades(-4, 1);
    const Measure radial = Radial({}, 1.5, 1, 100).value();
    const Measure ball = WithDimension(radial, dimension).value();
    for (const auto& [plain, turned] :
         {std::pair(Normal({}, scales).value(),
                    GaussianFromFactor({}, factor).value()),
          std::pair(ball, ball)}) {
      const double expected = LogMassOf(plain, center, radius).value;
      EXPECT_NEAR(LogMassOf(turned, turned_center, radius).value, expected,
                  1e-10 * std::max(1.0, -expected));
    }
  }
}

TEST(MassPropertyTest, ThreadsChangeNoBit) {
  ThreadPool pool(3);
  Chance chance;
  const std::vector<double> radii = chance.Radii(40, -2, 2.3);
  for (const auto& [measure, norm] :
       {std::pair(GeometricNormal(30000, 100, 1), Norm::kEuclidean),
        std::pair(GeometricNormal(500, 100, 1), Norm::kEuclidean),
        std::pair(GeometricNormal(500, 100, 1), Norm::kMaximum)}) {
    const Balls balls{.radii = radii, .norm = norm};
    const auto alone = ComputeBallMass(measure, balls).value();
    const auto shared = ComputeBallMass(measure, balls, {&pool}).value();
    for (size_t k = 0; k < radii.size(); ++k) {
      EXPECT_EQ(alone.masses[k].log_mass.value,
                shared.masses[k].log_mass.value);
    }
  }
}

}  // namespace
}  // namespace localmass::core
