// Posteriors on the line, against the families that they are known to equal.
#include <cmath>
#include <string>
#include <vector>

#include "core/testing/cases.h"
#include "core/testing/posteriors.h"
#include "core/testing/sampled.h"
#include "localmass/core/mass_index.h"
#include "localmass/core/re_kl.h"

namespace localmass::core {
namespace {

void ExpectEqualMasses(const absl::StatusOr<Measure>& posterior,
                       const Measure& known, double center, const Values& radii,
                       double tolerance = 1e-9) {
  ASSERT_TRUE(posterior.ok()) << posterior.status();
  for (const double radius : radii) {
    const double truth = LogMassOf(known, {center}, radius).value;
    EXPECT_NEAR(LogMassOf(*posterior, {center}, radius).value, truth,
                tolerance * (1 - truth))
        << "radius " << radius << " at " << center;
  }
}

TEST(LinePosterior, ConjugateFormulasGiveTheirFamilies) {
  const Values radii = {1e-300, 1e-9, 0.01, 0.5, 30};
  const auto gamma = Posterior(
      *Gamma({0.5}, {2}),
      {Formula{"poisson_lpmf(y, w)", {"w"}, {"y"}, {3, 1, {1, 0, 4}}}});
  const auto beta =
      Posterior(*Beta({0.5}, {0.3}), {OnLine("binomial_lpmf(2, 9, w)")});
  for (const double center : {0.0, 0.4, 1.0}) {
    ExpectEqualMasses(gamma, *Gamma({5.5}, {5}), center, radii, 1e-7);
    ExpectEqualMasses(beta, *Beta({2.5}, {7.3}), center, radii, 1e-7);
  }
}

TEST(LinePosterior, FindsANarrowPeakAnywhere) {
  for (const double place : {0.3, -17.0, 4000.0}) {
    for (const double noise : {1.0, 1e-3, 1e-7}) {
      const double shrink = 1 / (1 + noise * noise);
      const auto posterior = Posterior(
          *Normal({0}, {1}),
          {OnLine(absl::StrCat("normal_lpdf(", place, ", w, ", noise, ")"))});
      ExpectEqualMasses(posterior,
                        *Normal({place * shrink}, {noise * std::sqrt(shrink)}),
                        place * shrink, {noise / 100, noise, 3 * noise}, 1e-5);
    }
  }
}

TEST(LinePosterior, RegressionsMatchSimpson) {
  for (const auto family :
       {Regression::kGaussian, Regression::kLogistic, Regression::kPoisson}) {
    const Regression regression{family, {3, 1, {1, -0.5, 2}}, {1, 0, 1}};
    const auto density = [&](double w) {
      double log = -std::abs(w);
      for (int i = 0; i < 3; ++i) {
        const double eta = w * regression.design.values[i];
        log += regression.response[i] * eta -
               std::array{eta * eta / 2, std::log1p(std::exp(eta)),
                          std::exp(eta)}[family];
      }
      return std::exp(log);
    };
    const double truth =
        Simpson(density, 0.1, 0.9) /
        (Simpson(density, -40, 0, 40'000) + Simpson(density, 0, 40, 40'000));
    EXPECT_NEAR(
        LogMassOf(*Posterior(*Laplace({0}, {1}), {regression}), {0.5}, 0.4)
            .value,
        std::log(truth), 1e-10);
  }
}

TEST(LinePosterior, PowersShiftAGammasShape) {
  for (const double power : {-1.99, -1.0, 0.37, 40.0}) {
    const Measure known = *Gamma({2 + power}, {3});
    ExpectEqualMasses(Posterior(*Gamma({2}, {3}), {PowerLog{{0}, power}}),
                      known, 0, {1e-300, 1e-5, 1, 20});
    ExpectEqualMasses(
        Posterior(*Gamma({2}, {3}), {OnLine(absl::StrCat(power, " * log(w)"))}),
        known, 0, {1e-300, 1e-5, 1, 20}, 1e-8);
  }
}

TEST(LinePosterior, FindsAFormulasPoleOffTheOrigin) {
  const Measure known = *Posterior(*Normal({0}, {1}), {PowerLog{{0.37}, -0.8}});
  for (const char* text :
       {"-0.8 * log(abs(w - 0.37))", "-0.4 * log(square(w - 0.37))"}) {
    ExpectEqualMasses(Posterior(*Normal({0}, {1}), {OnLine(text)}), known, 0.37,
                      {1e-20, 1e-4, 1}, 1e-6);
  }
}

TEST(LinePosterior, WallsTruncate) {
  const Measure prior = *Uniform({-1}, {3});
  for (const Factor& wall :
       std::vector<Factor>{Constraint{HalfSpace{{2}, 1}},
                           Constraint{Inequality{"w - 0.5", {"w"}}},
                           OnLine("log(step(w - 0.5))")}) {
    for (const double center : {0.5, 1.0}) {
      ExpectEqualMasses(Posterior(prior, {wall}), *Uniform({0.5}, {3}), center,
                        {1e-100, 0.1, 1});
    }
    EXPECT_EQ(LogMassOf(*Posterior(prior, {wall}), {0}, 0.5).value, -kInf);
  }
  ExpectEqualMasses(
      Posterior(prior,
                {Constraint{Inequality{"1e-6 - abs(w - 1.234)", {"w"}}}}),
      *Uniform({1.234 - 1e-6}, {1.234 + 1e-6}), 1.234, {1e-7});
  // The Laplace law forgets how far out it starts.
  ExpectEqualMasses(
      Posterior(*Laplace({0}, {1}), {Constraint{HalfSpace{{1}, 5000}}}),
      *Posterior(*Laplace({5000}, {1}), {Constraint{HalfSpace{{1}, 5000}}}),
      5001, {0.5});
}

TEST(LinePosterior, ASymmetricSoftWallKeepsHalfOfEveryBall) {
  for (const double temperature : {10.0, 1e-3, 1e-12}) {
    ExpectEqualMasses(Posterior(*Cauchy({0}, {1}),
                                {Constraint{HalfSpace{{1}, 0}, temperature}}),
                      *Cauchy({0}, {1}), 0, {1e-20, 1e-3, 5});
  }
}

TEST(LinePosterior, WeighsASpikeByItsBayesFactor) {
  const Measure prior = *SpikeAndSlab({0.3}, *Normal({0}, {2}));
  const double spike = 0.3 * Bell(1.5);
  const double truth =
      spike / (spike + 0.7 * Bell(1.5 / std::sqrt(5)) / std::sqrt(5));
  for (const Factor& factor : std::vector<Factor>{
           OnLine("normal_lpdf(1.5, w, 1)"),
           Regression{.design = {1, 1, {1}}, .response = {1.5}}}) {
    const MassIndex index = *DeriveMassIndex(*Posterior(prior, {factor}), {0});
    EXPECT_NEAR(index.atom_mass->value, truth, 1e-12);
  }
}

TEST(LinePosterior, ServesInsideOtherMeasuresAndComparisons) {
  const Measure posterior = *Posterior(*Gamma({1}, {1}), {PowerLog{{0}, 2}});
  const Measure known = *Gamma({3}, {1});
  ExpectEqualMasses(Posterior(posterior, {OnLine("-w")}), *Gamma({3}, {2}), 1,
                    {0.1, 2});
  ExpectEqualMasses(SpikeAndSlab({0.1}, posterior), *SpikeAndSlab({0.1}, known),
                    1, {0.1, 2});
  const Measure q = *Gamma({3}, {2});
  const ReKlBounds got = *ComputeReKlBounds(posterior, q, {{0}, {0.01, kInf}});
  const ReKlBounds want = *ComputeReKlBounds(known, q, {{0}, {0.01, kInf}});
  for (size_t k = 0; k < 2; ++k) {
    EXPECT_NEAR(got.balls[k].approximation_to_target.log_divergence,
                want.balls[k].approximation_to_target.log_divergence, 1e-9);
  }
  EXPECT_NEAR(got.log_density_ratio->value, std::log(8), 1e-10);
}

}  // namespace

}  // namespace localmass::core
