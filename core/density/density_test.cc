// The derivatives of log densities, against differences of their values.
#include <cmath>

#include "core/density/log_posterior.h"
#include "core/density/restricted_density.h"
#include "core/density/smoothed_log_density.h"
#include "core/posterior/components.h"
#include "core/testing/cases.h"
#include "core/testing/posteriors.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

void ExpectRightDerivatives(const LogDensity& density, const Values& point,
                            Work& work) {
  const Derivatives first =
      density.Differentiate(point, DerivativeOrder::kFirst, work).value();
  const Derivatives second = density.GradientAndHessian(point, work).value();
  EXPECT_FALSE(first.HasHessian());
  constexpr double kStep = 1e-4;
  const auto at = [&](size_t i, double a, size_t j, double b) {
    Values moved = point;
    moved[i] += a * kStep;
    moved[j] += b * kStep;
    return density.ValueAt(moved, work).value();
  };
  for (size_t i = 0; i < point.size(); ++i) {
    EXPECT_NEAR(first.gradient[i],
                (at(i, 1, i, 0) - at(i, -1, i, 0)) / (2 * kStep), 1e-4);
    EXPECT_NEAR(first.gradient[i], second.gradient[i], 1e-12);
    for (size_t j = 0; j < point.size(); ++j) {
      EXPECT_NEAR(second.Second(i, j),
                  (at(i, 1, j, 1) - at(i, 1, j, -1) - at(i, -1, j, 1) +
                   at(i, -1, j, -1)) /
                      Square(2 * kStep),
                  1e-3);
    }
  }
}

TEST(LogDensity, HasTheDerivativesOfItsValues) {
  const Context context;
  Work work(context);
  const Matrix design = {3, 2, {1, 0.5, -1, 2, 0.3, 1}};
  const auto likelihood =
      Likelihood::Of({Regression{Regression::kGaussian, design, {1, 0, 1}},
                      Regression{Regression::kLogistic, design, {1, 0, 1}},
                      Regression{Regression::kPoisson, design, {1, 0, 1}},
                      OnPlane("sin(u * v) - (u - v)^4 + u * u"),
                      PowerLog{{2}, 1.5, 1}, Constraint{HalfSpace{{1, 2}, -3}},
                      Constraint{Inequality{"u - v^2", {"u", "v"}}, 0.5}},
                     2, work)
          .value();
  for (
      const char* text :
      {R"(["gamma", [2, 3], 1])", R"(["radial", [0, 0], 3, 0, 4])",
       R"(["covariance", 0, [[1, 0.5], [0.5, 2]]])",
       R"(["mixture", [1, 2], [["cauchy", [0, 1], 1], ["normal", [1, 0], 1]]])"}) {
    SCOPED_TRACE(text);
    std::vector<Component> prior =
        ComponentsOf(ParseMeasure(text), work).value();
    LogPosterior posterior(2, prior, {likelihood});
    posterior.SetBarrier(0.3);
    ExpectRightDerivatives(posterior, {0.6, 0.7}, work);
    prior[0].likelihoods.push_back({0, likelihood});
    const Values center = {0.5, 0.6};
    for (const Norm norm : {Norm::kEuclidean, Norm::kMaximum}) {
      const auto restricted =
          RestrictedDensity::Of(prior[0], {Broadcast(center), {0.4, norm}});
      ExpectRightDerivatives(*restricted, {0.3, -0.2}, work);
      ExpectRightDerivatives(*restricted->Smoothed(Points(center)), {0.3, -0.2},
                             work);
    }
  }
}

TEST(CenteredBall, KnowsItsPointsAtAnyRadius) {
  for (const double radius : {1e-300, 1.0, 1e300}) {
    EXPECT_TRUE(CenteredBall{radius}.Contains({0.7 * radius, 0.7 * radius}));
    EXPECT_FALSE(CenteredBall{radius}.Contains({0.8 * radius, 0.7 * radius}));
    EXPECT_TRUE((CenteredBall{radius, Norm::kMaximum}.Contains(
        {0.8 * radius, 0.7 * radius})));
  }
}

}  // namespace

}  // namespace localmass::core
