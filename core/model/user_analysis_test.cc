// The analysis of a caller's own model, against closed forms.
#include <cmath>

#include "absl/strings/match.h"
#include "core/testing/normalised_models.h"
#include "core/testing/sampled.h"
#include "gtest/gtest.h"
#include "localmass/core/model.h"

namespace localmass::core {
namespace {

ModelAnalysis AnalysisOf(const UserModel& model, ModelOptions options = {},
                         const Context& context = {}) {
  return AnalyzeModel(*FromLogDensity(model), {}, std::move(options), context)
      .value();
}

TEST(OwnModel, OfNormalsHasAnExactLaplaceApproximation) {
  const KnownModel known = KnownChain(4, 0.9);
  const ModelAnalysis found = AnalysisOf(known.model);
  EXPECT_TRUE(found.warnings.empty());
  EXPECT_FALSE(found.unconstrained_mode);
  EXPECT_NEAR(found.maximum_a_posteriori->point[2], 0, 1e-8);
  EXPECT_NEAR(found.laplace->covariance.values[2], 0.81, 1e-7);
  EXPECT_NEAR(found.laplace->free_energy, known.free_energy, 1e-7);
  EXPECT_TRUE(Holds(*found.free_energy, known.free_energy, 0.01));
  EXPECT_TRUE(absl::StrContains(found.method, "all its constants"));
}

TEST(OwnModel, WithBoundsHasItsModeOnTheUnconstrainedScale) {
  const KnownModel known = KnownBounded();
  const ModelAnalysis found = AnalysisOf(known.model);
  EXPECT_NEAR(found.maximum_a_posteriori->point[0], 1.5, 1e-7);
  EXPECT_NEAR(found.maximum_a_posteriori->point[1], 2.0 / 7, 1e-7);
  EXPECT_NEAR(found.unconstrained_mode.value()[0], std::log(1.5), 1e-7);
  EXPECT_NEAR(found.laplace->covariance.values[0], 1.0 / 3, 1e-7);
  EXPECT_TRUE(Holds(*found.free_energy, known.free_energy, 0.02));
  ASSERT_TRUE(Warns(found, "PRIOR_MAY_BE_UNNORMALISED"));
  EXPECT_TRUE(absl::StrContains(found.warnings[0].message,
                                "constrains rate and share."));
  // SciPy's quantiles of gamma(3, 2) and beta(2, 5).
  ASSERT_EQ(found.marginals.size(), 3);
  EXPECT_TRUE(Holds(found.marginals[0].lower, 0.30933606, 0.08));
  EXPECT_TRUE(Holds(found.marginals[0].median, 1.33703016, 0.08));
  EXPECT_TRUE(Holds(found.marginals[1].upper, 0.64123458, 0.04));
  EXPECT_EQ(found.marginals[0].probability_positive.lower, 1);
  EXPECT_TRUE(Holds(found.marginals[2].probability_positive, Phi(1), 0.03));
  EXPECT_NEAR(found.posterior_mean->point[0], 1.5,
              2 * found.posterior_mean_error[0]);
}

TEST(OwnModel, AMappingWarnsOnlyIfItConstrains) {
  for (const bool constrains : {false, true}) {
    UserModel model = Autoregression(1, 0);
    model.mapping = {
        1, 1,
        [=](absl::Span<const double> from, absl::Span<double> to) {
          for (size_t i = 0; i < from.size(); ++i) {
            to[2 * i] = constrains ? std::exp(from[i]) : from[i];
            to[2 * i + 1] = from[i] + 7;
          }
          return absl::OkStatus();
        },
        [](auto, auto) { return absl::InternalError("no start was given"); }};
    const ModelAnalysis found = AnalysisOf(model, {.laplace_only = true});
    EXPECT_EQ(Warns(found, "PRIOR_MAY_BE_UNNORMALISED"), constrains);
    EXPECT_NEAR(found.maximum_a_posteriori->point.at(1), 7, 1e-8);
    EXPECT_FALSE(found.free_energy);
    EXPECT_TRUE(found.marginals.empty());
    if (!constrains) continue;
    const std::vector<MarginalSummary> marginals = AnalysisOf(model).marginals;
    ASSERT_EQ(marginals.size(), 2);
    EXPECT_TRUE(Holds(marginals[0].median, 1, 0.1));
    EXPECT_TRUE(Holds(marginals[1].lower, 7 - 1.959964, 0.25));
    EXPECT_EQ(marginals[0].probability_positive.lower, 1);
    // No draw is negative, which does not prove that none can be.
    EXPECT_LT(marginals[1].probability_positive.value, 1);
    EXPECT_GT(marginals[1].probability_positive.lower, 0.99);
  }
}

TEST(OwnModel, InSinglePrecisionStillHasAMode) {
  const UserModel model = ModelOf(2, [](const double* x, double* gradient) {
    const auto a = static_cast<float>((x[0] - 3) * 20);
    const auto b = static_cast<float>(x[1] + 1);
    gradient[0] = -20 * a;
    gradient[1] = 1 - std::exp(b);
    return b - std::exp(b) - a * a / 2 - 300;
  });
  const ModelAnalysis found = AnalysisOf(model, {.laplace_only = true});
  ASSERT_TRUE(found.laplace);
  EXPECT_NEAR(found.laplace->free_energy, 301 + std::log(20) - 2 * kLogSqrt2Pi,
              1e-3);
}

TEST(OwnModel, WithHeavyTailsIsRight) {
  const KnownModel known = KnownStudent(3);
  EXPECT_TRUE(
      Holds(*AnalysisOf(known.model).free_energy, known.free_energy, 0.05));
}

TEST(OwnModel, WithTwoModesIsTempered) {
  const KnownModel known = KnownTwoModes(10);
  const ModelAnalysis found =
      AnalysisOf(known.model, {}, {.relative_tolerance = 0.15});
  EXPECT_TRUE(absl::StrContains(found.method, "by tempering"));
  EXPECT_TRUE(Holds(found.free_energy.value(), known.free_energy, 0.15));
  EXPECT_TRUE(Warns(found, "LAPLACE_INACCURATE") ||
              Warns(found, "MODES_MAY_BE_MISSING"));
  ASSERT_EQ(found.marginals.size(), 2);
  EXPECT_TRUE(Holds(found.marginals[0].probability_positive, 0.85, 0.06));
  // The far mode has 0.2 / 0.7 of its mass below the median.
  EXPECT_TRUE(Holds(found.marginals[0].median, 10 - 0.5659488 / 2, 0.25));
  EXPECT_FALSE(AnalysisOf(known.model, {.temper = false}).free_energy);
}

TEST(OwnModel, AModeThatNoChainFindsIsNotPassedOver) {
  const KnownModel known = KnownTwoModes(25);
  for (uint64_t seed = 0; seed < 10; ++seed) {
    EXPECT_FALSE(
        AnalysisOf(known.model, {.temper = false}, {.seed = seed}).free_energy);
  }
}

TEST(OwnModel, AFunnelIsNotPassedOver) {
  const ModelAnalysis schools =
      AnalysisOf(EightSchools::Model(), {.laplace_only = true});
  EXPECT_TRUE(Warns(schools, "NO_LAPLACE"));
  EXPECT_FALSE(schools.maximum_a_posteriori);
  // This one has a mode, far down its neck.
  const KnownModel known = KnownFunnel(6);
  EXPECT_TRUE(Warns(AnalysisOf(known.model, {.laplace_only = true}),
                    "LAPLACE_INACCURATE"));
  const ModelAnalysis found =
      AnalysisOf(known.model, {}, {.relative_tolerance = 0.9});
  EXPECT_TRUE(Warns(found, "FUNNEL_UNRESOLVED") ||
              Warns(found, "TEMPERING_UNSETTLED") ||
              Warns(found, "MODES_MAY_BE_MISSING") ||
              Covers(found.free_energy.value(), known.free_energy));
}

TEST(OwnModel, ThatIsFlatHasNoLaplaceApproximation) {
  const ModelAnalysis found =
      AnalysisOf(KnownImproper().model, {.laplace_only = true});
  EXPECT_FALSE(found.maximum_a_posteriori || found.laplace);
  EXPECT_TRUE(Warns(found, "NO_LAPLACE"));
}

TEST(OwnModel, MustBeWholeAndAlone) {
  const Measure whole = *FromLogDensity(Autoregression(2, 0));
  EXPECT_FALSE(AnalyzeModel(*Marginal(whole, {1}), {}).ok());
  EXPECT_FALSE(AnalyzeModel(whole, {}, {.held_out = PowerLog{}}).ok());
  EXPECT_FALSE(AnalyzeModel(whole, {}, {.parameters = {"one"}}).ok());
  EXPECT_FALSE(AnalyzeModel(whole, {PowerLog{}}, {.laplace_only = true}).ok());
}

TEST(OwnModel, EndsWithTheCallersError) {
  for (const int calls : {3, 400, 3000}) {
    UserModel model = Autoregression(2, 0);
    int left = calls;
    model.evaluate = [&left, evaluate = model.evaluate](auto... arguments) {
      return --left < 0 ? absl::AbortedError("mine") : evaluate(arguments...);
    };
    const absl::Status status =
        AnalyzeModel(*FromLogDensity(model), {}, {.temper = true}).status();
    EXPECT_EQ(absl::IsAborted(status), left < 0) << calls;
  }
}

}  // namespace
}  // namespace localmass::core
