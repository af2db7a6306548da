#include "core/posterior/deferred.h"

#include "core/exec/field_error.h"
#include "core/testing/expect.h"
#include "core/testing/posteriors.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

TEST(DeferredPosterior, IsNormalisedOnlyAfterTheCallIsChecked) {
  const auto improper = DeferredPosterior(
      *Cauchy({0, 0}, {1}), {PowerLog{{0}, 2}}, {}, "measure.posterior");
  ASSERT_TRUE(improper.ok()) << improper.status();
  EXPECT_EQ(FieldOf(ComputeBallMass(*improper, {{0}, {-1}}).status()),
            "balls.radii[0]");
  const auto refusal =
      ComputeBallMass(*Product({*improper, *Atom({})}), {{0}, {1}});
  EXPECT_TRUE(IsRefused(
      refusal, "measure.posterior.factors make the posterior improper"));
  EXPECT_EQ(FieldOf(refusal.status()), "measure.posterior.factors");
}

TEST(DeferredPosterior, KeepsItsOwnSeedAndToleranceInEveryThread) {
  const Context own{.relative_tolerance = 0.02, .seed = 7};
  const std::vector<Factor> factors = {OnPlane("-(u - v - 1)^4")};
  const Measure deferred =
      *DeferredPosterior(*Normal({0}, {1}), factors, own, "");
  Values masses(4);
  ThreadPool(3).ParallelFor(
      4, [&](int64_t i) { masses[i] = LogMassOf(deferred, {0}, 1e-3).value; });
  EXPECT_EQ(masses,
            Values(4, LogMassOf(*Posterior(*Normal({0}, {1}), factors, own),
                                {0}, 1e-3)
                          .value));
}

TEST(Posterior, NamesTheFormulaThatHasNoValue) {
  const absl::Status status =
      Posterior(*Normal({0}, {1}), {OnPlane("log(u)")}).status();
  EXPECT_EQ(FieldOf(status), "factors[0].formula.log_likelihood");
  EXPECT_EQ(DetailOf(status, kCauseKey), kUndefinedFormula);
}

}  // namespace

}  // namespace localmass::core
