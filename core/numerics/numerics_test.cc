// The numerical tools, against identities and the standard library.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <vector>

#include "core/numerics/array_kernels.h"
#include "core/numerics/chebyshev.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/hashed_random.h"
#include "core/numerics/log_beta.h"
#include "core/numerics/pareto.h"
#include "core/numerics/quadrature.h"
#include "core/numerics/sobol.h"
#include "core/numerics/special_functions.h"
#include "core/numerics/truncated_normal.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

TEST(LogMath, KeepsDigitsBeyondTheRangeOfDoubles) {
  EXPECT_DOUBLE_EQ(LogAddExp(-2000, -2000), -2000 + std::log(2));
  EXPECT_DOUBLE_EQ(LogOneMinusExp(-1e-20), std::log(1e-20));
  EXPECT_DOUBLE_EQ(LogOneMinusExp(-50), -std::exp(-50));
  const Scaled sum =
      Scaled::FromLog(-5000, 0.1) + Scaled::FromLog(-5000 + std::log(3), 0.5);
  EXPECT_NEAR(sum.Log(), -5000 + std::log(4), 1e-11);
  EXPECT_NEAR(sum.RelativeError(), 0.4, 1e-11);
}

TEST(SpecialFunctions, MeetTheirIdentities) {
  for (const double z : {-30.0, -3.0, 0.5, 19.9, 20.1, 30.0}) {
    EXPECT_NEAR(LogNormalTail(z),
                std::log(std::erfc(z / std::numbers::sqrt2) / 2), 1e-12)
        << z;
  }
  for (const double z : {-30.0, -3.0, 0.5}) {
    EXPECT_NEAR(NormalQuantile(std::erfc(-z / std::numbers::sqrt2) / 2), z,
                1e-12);
  }
  EXPECT_NEAR(LogSphereArea(3), std::log(4 * std::numbers::pi), 1e-14);
  // B(a, 2) = 1 / (a (a + 1)), where a difference of log gammas has no digits.
  EXPECT_NEAR(LogBeta(1e18, 2), -2 * std::log(1e18), 1e-12);
  EXPECT_NEAR(DigammaRise(1e12, 1) * 1e12, 1, 1e-12);
  EXPECT_NEAR(*LogGammaTail(2, 40, Side::kAbove), std::log(41) - 40, 1e-12);
  EXPECT_NEAR(*LogBetaTail(3, 1, 1e-9, Side::kBelow), 3 * std::log(1e-9),
              1e-12);
}

TEST(Quadrature, IntegratesAPoleAndAHeavyTailOfAnyMagnitude) {
  Segments segments;
  LinePartition({{{0}, 1, Landmark::kPole}}).Cover({0}, {kInfinity}, segments);
  const Context context;
  Work work(context);
  // The integral of x^(a - 1) / (1 + x) is pi / sin(pi a).
  const Scaled integral =
      Integrate(
          segments,
          [](const LinePoint& x) {
            const double log_x = x.LogDistance({0});
            return Scaled::FromLog(-3000 - 0.75 * log_x - Softplus(log_x),
                                   1e-12);
          },
          1, work)
          .value();
  EXPECT_NEAR(integral.Log(),
              -3000 + std::log(std::numbers::pi * std::numbers::sqrt2), 1e-10);
  EXPECT_LT(integral.RelativeError(), 1e-9);
}

TEST(Sobol, PutsOnePointInEachCellAndResumesAnywhere) {
  for (const size_t coordinate : {0, 15, 16, 1023}) {
    std::vector<double> points(256);
    ScrambledSobol(5, coordinate, 0, 100, points.data());
    ScrambledSobol(5, coordinate, 100, 156, &points[100]);
    std::set<int> cells;
    for (const double point : points)
      cells.insert(static_cast<int>(256 * point));
    EXPECT_EQ(cells.size(), 256) << coordinate;
  }
}

TEST(Pareto, FindsTheShapeOfAPowerTail) {
  for (const double shape : {0.3, 0.9}) {
    std::vector<double> log_weights(20'000);
    for (size_t i = 0; i < log_weights.size(); ++i)
      log_weights[i] =
          -shape * std::log((static_cast<double>(i) + 0.5) / 20'000);
    EXPECT_NEAR(*ParetoShape(log_weights), shape, 0.03);
  }
  EXPECT_FALSE(ParetoShape(std::vector<double>(1000)).has_value());
}

TEST(TruncatedNormal, WeighsAnIntervalFarInATail) {
  const TruncatedNormal law(30, 0.5);
  Scaled sum;
  for (int i = 0; i < 1000; ++i)
    sum += Scaled::FromLog(law.At((i + 0.5) / 1000).log_weight);
  EXPECT_NEAR(sum.Log() - std::log(1000),
              std::log(std::erfc(30 / std::numbers::sqrt2) / 2), 1e-4);
}

TEST(Chebyshev, BoundsItsOwnError) {
  const auto function = [](double t) { return 1 / (2 + t); };
  ChebyshevValues values;
  std::ranges::transform(ChebyshevNodes(), values.begin(), function);
  EXPECT_LT(TruncationError(values), 1e-9);
  for (const double t : {-1.0, 0.123, 1.0})
    EXPECT_NEAR(Interpolate(values, t), function(t), TruncationError(values));
}

TEST(ArrayKernels, AgreeWithTheStandardLibraryAtTheEdges) {
  const std::vector<double> in = {-800, -700,      -1e-300, 0,  1e-17, 1,
                                  709,  kInfinity, -30,     -3, -1,    -0.1,
                                  0.1,  2,         30,      600};
  std::vector<double> out(in.size());
  MapArray(ArrayFunction::kExp, in.data(), in.data(), in.size(), out.data());
  for (size_t i = 0; i < in.size(); ++i)
    EXPECT_DOUBLE_EQ(out[i], std::exp(in[i]));
  MapArray(ArrayFunction::kSoftplus, in.data(), in.data(), in.size(),
           out.data());
  for (size_t i = 0; i < in.size(); ++i)
    EXPECT_DOUBLE_EQ(out[i], std::log1p(std::exp(in[i])));
}

TEST(Decompositions, RebuildTheirMatrix) {
  HashedRandom random(1);
  Eigen::MatrixXd tall(9, 5);
  std::generate_n(tall.data(), tall.size(), [&] { return random.Uniform(); });
  const Eigen::MatrixXd gram = MatrixProduct(tall.transpose(), tall);
  const auto gap = [&](const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
    return (MatrixProduct(a, b) - gram).norm();
  };
  const Eigensystem system = EigensystemOf(gram);
  EXPECT_LT(gap(system.vectors * system.values.asDiagonal(),
                system.vectors.transpose()),
            1e-12);
  const Eigen::MatrixXd lower = *CholeskyFactor(gram);
  EXPECT_LT(gap(lower, lower.transpose()), 1e-12);
  EXPECT_LT(gap(lower, SolveLowerTriangular(lower, gram)), 1e-12);
  EXPECT_LT(gap(TriangularFactor(tall).transpose(), TriangularFactor(tall)),
            1e-12);
  EXPECT_FALSE(CholeskyFactor(-gram).has_value());
}

}  // namespace

}  // namespace localmass::core
