// The index of a posterior, and the posteriors that are refused.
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

const Context kRoughContext = {.relative_tolerance = 0.02};

MassIndex IndexOf(const Measure& prior, std::vector<Factor> factors,
                  const Values& center) {
  return DeriveMassIndex(
             Posterior(prior, std::move(factors), kRoughContext).value(),
             center, kRoughContext)
      .value();
}

void ExpectDerived(const MassIndex& index, double a, double b) {
  EXPECT_EQ(index.basis, Basis::kDerived);
  ASSERT_EQ(index.regime, Regime::kPowerLaw);
  EXPECT_NEAR(index.exponent->value, a, 1e-12);
  EXPECT_NEAR(index.log_index->value, b, 1e-12);
}

TEST(PosteriorIndex, FollowsTheTheorems) {
  const Measure horseshoe = *Horseshoe({0}, {1});
  const Measure spike = *SpikeAndSlab({0.5}, *Normal({0}, {1}));
  ExpectDerived(IndexOf(horseshoe, {OnLine("-abs(w - 1)")}, {0}), 1, 1);
  ExpectDerived(IndexOf(horseshoe, {OnPlane("normal_lpdf(1, u * v, 1)")}, {0}),
                2, 2);
  ExpectDerived(IndexOf(horseshoe, {PowerLog{{0, 0}, -0.5, 1.5}}, {0}), 1.5,
                3.5);
  ExpectDerived(IndexOf(horseshoe, {PowerLog{{0, 0}, -0.5, 1.5}}, {0, 1}), 2,
                1);
  // With the atom gone, the axes are the thickest part.
  ExpectDerived(IndexOf(spike, {PowerLog{{0, 0}, 0.7}}, {0}), 1.7, 0);
  ExpectDerived(IndexOf(spike, {PowerLog{{0}, 0, -2}}, {0}), 1, -2);
  EXPECT_EQ(IndexOf(spike, {OnPlane("-(u - v)^2")}, {0}).regime, Regime::kAtom);
  EXPECT_EQ(IndexOf(*LogNormal({0}, {1}), {PowerLog{{0}, -3}}, {0}).regime,
            Regime::kSuperPolynomial);
  EXPECT_EQ(IndexOf(*Gamma({1}, {1}), {OnLine("-w")}, {-1}).regime,
            Regime::kHole);
  EXPECT_EQ(IndexOf(*Normal({0}, {1}), {PowerLog{{0}, -1, -3}}, {0}).regime,
            Regime::kSubPolynomial);
}

TEST(PosteriorIndex, WallsLeaveHolesUntilTheyAreSoftened) {
  const Measure prior = *Normal({0}, {1});
  const HalfSpace right{{1, 0}, 0};
  ExpectDerived(
      IndexOf(prior, {Constraint{right}, Constraint{HalfSpace{{1, 1}, 0}}},
              {0}),
      2, 0);
  ExpectDerived(
      IndexOf(prior, {Constraint{Inequality{"1 - u^2 - v^2", {"u", "v"}}}},
              {1, 0}),
      2, 0);
  EXPECT_EQ(IndexOf(prior, {Constraint{right}}, {-1e-9, 0}).regime,
            Regime::kHole);
  ExpectDerived(IndexOf(prior, {Constraint{right, 1e-6}}, {-1, 0}), 2, 0);
  // The wall keeps only the thinner side.
  const Measure sides = *Mixture({}, {*Uniform({-1}, {0}), *Gamma({3}, {1})});
  ExpectDerived(IndexOf(sides, {Constraint{HalfSpace{{1}, 0}}}, {0}), 3, 0);
}

void ExpectRead(const MassIndex& index, double a) {
  SCOPED_TRACE(a);
  EXPECT_EQ(index.basis, Basis::kNumerical);
  ASSERT_EQ(index.regime, Regime::kPowerLaw);
  EXPECT_TRUE(Holds(*index.exponent, a, 0.1));
}

TEST(PosteriorIndex, IsReadFromMassesWhereNoTheoremApplies) {
  const Measure normal = *Normal({0}, {1});
  ExpectRead(IndexOf(normal, {OnLine("1.5 * log(abs(w))")}, {0}), 2.5);
  ExpectRead(IndexOf(normal, {OnLine("-0.5 * log(abs(w - 2))")}, {2}), 0.5);
  ExpectRead(IndexOf(normal, {OnLine("log(1 - exp(-w^2))")}, {0}), 3);
  ExpectRead(IndexOf(*Horseshoe({0}, {1}), {OnLine("log(abs(w)) - w^2")}, {0}),
             2);
  ExpectRead(IndexOf(normal, {OnPlane("log(abs(u * v))")}, {0}), 4);
  ExpectRead(
      IndexOf(normal,
              {Constraint{Inequality{"abs(u)^2.5 - abs(v)", {"u", "v"}}}}, {0}),
      3.5);
  EXPECT_EQ(IndexOf(normal, {OnLine("-1 / w^2")}, {0}).regime,
            Regime::kSuperPolynomial);
  const ReKlBounds bounds = *ComputeReKlBounds(
      *Posterior(normal, {OnLine("log(abs(w))")}), normal, {{0}, {0.1}});
  EXPECT_EQ(bounds.order, ScaleOrder::kThicker);
  EXPECT_EQ(bounds.basis, Basis::kNumerical);
}

TEST(Posterior, RefusesWhatItsStructureShowsToBeImproper) {
  const Measure normal = *Normal({0}, {1});
  const Measure cauchy = *Cauchy({0}, {1});
  int number = 0;
  for (const auto& [prior, factor] : std::vector<std::pair<Measure, Factor>>{
           {normal, PowerLog{{0}, -1}},
           {normal, PowerLog{{1, 2}, -2, -1}},
           {*SpikeAndSlab({0.1}, normal), PowerLog{{0, 0}, -0.1}},
           {*SpikeAndSlab({0.1}, normal), PowerLog{{0, 1, 1}, -2}},
           {cauchy, PowerLog{{0}, 1}},
           {cauchy, PowerLog{{0, 0}, 1.5}},
           {normal, OnLine("w^2")},
           {normal, OnLine("-log(abs(w - 1))")},
           {cauchy, OnLine("log1p(w^2)")},
           {normal, OnPlane("u^2")}}) {
    SCOPED_TRACE(number++);
    EXPECT_TRUE(IsRefused(Posterior(prior, {factor}), "no finite normaliser"));
  }
}

TEST(Posterior, WarnsWhereAFormulaHidesThatItIsImproper) {
  for (const auto& [prior, text] : std::vector<std::pair<Measure, std::string>>{
           {*Normal({0}, {1}), "-log(u^2 + v^2)"},
           {*Normal({0}, {1}), "-1.5 * log((u - 1)^2 + v^2)"},
           {*Normal({0}, {1}), "-log(abs(u - v))"},
           {*Normal({0}, {1}), "u^2 / 2"},
           {*Cauchy({0}, {1}), "log1p(abs(u))"}}) {
    const auto posterior =
        Posterior(prior, {OnPlane(text)}, {.max_evaluations = 10'000'000});
    ASSERT_TRUE(posterior.ok()) << text << posterior.status();
    EXPECT_TRUE(Warns(*DeriveMassIndex(*posterior, {2, 3}), "HEAVY_WEIGHTS"))
        << text;
  }
}

TEST(Posterior, RefusesNanOnlyWhereThePriorHasMass) {
  const Measure normal = *Normal({0}, {1});
  EXPECT_TRUE(IsRefused(Posterior(normal, {OnLine("1 + log(w)")}),
                        "It arises at character 5 (\"log(w)\")"));
  EXPECT_TRUE(IsRefused(Posterior(normal, {OnPlane("normal_lpdf(1, u, v)")}),
                        "factors[0].formula.log_likelihood is NaN"));
  EXPECT_TRUE(IsRefused(
      Posterior(normal, {Constraint{Inequality{"sqrt(u)", {"u", "v"}}}}),
      "inequality.expression is NaN"));
  EXPECT_TRUE(IsRefused(Posterior(normal, {Formula{"bernoulli_logit_lpmf(y, w)",
                                                   {"w"},
                                                   {"y"},
                                                   {2, 1, {1, 2}}}}),
                        "in row 1, where 2 is not a possible count"));
  EXPECT_TRUE(Posterior(*Product({normal, *Gamma({2}, {1})}),
                        {OnPlane("normal_lpdf(1, u, v)")}, kRoughContext)
                  .ok());
  EXPECT_TRUE(Posterior(normal,
                        {OnPlane("log(v)"), Constraint{HalfSpace{{0, 1}, 0}}},
                        kRoughContext)
                  .ok());
  // Far in the tails, this is infinity less infinity.
  const auto overflowing =
      Posterior(normal, {OnLine("poisson_lpmf(3, exp(w))")});
  EXPECT_TRUE(ComputeBallMass(*overflowing, {{1}, {1}})->warnings.empty());
  EXPECT_TRUE(Warns(
      *ComputeBallMass(
          *Posterior(*Cauchy({0}, {1}), {OnLine("-exp(w) / (1 + exp(w))")}),
          {{1}, {1}}),
      "FORMULA_OVERFLOW"));
}

TEST(Posterior, SaysWhenDoublesCannotResolveIt) {
  for (const Measure& prior :
       {*Horseshoe({1e28}, {1e-9}), *Normal({1e14}, {1})}) {
    const auto posterior =
        Posterior(prior, {OnPlane("0")}, {.max_evaluations = 10'000'000});
    ASSERT_TRUE(posterior.ok()) << posterior.status();
    EXPECT_TRUE(Warns(*DeriveMassIndex(*posterior, {}), "POLE_UNRESOLVED"));
  }
}

TEST(Posterior, NamesWhatIsWrongWithAFactor) {
  const Matrix design{2, 1, {1, 1}};
  for (const auto& [factors, words] :
       std::vector<std::pair<std::vector<Factor>, std::string>>{
           {{Regression{Regression::kLogistic, design, {0, 2}}},
            "factors[0].regression.response[1] is 2"},
           {{Regression{Regression::kPoisson, design, {0.5, 2}}},
            "response[0] is 0.5"},
           {{Regression{Regression::kPoisson, design, {0, 2}, 1}},
            "noise_scale is 1"},
           {{Regression{Regression::kGaussian, design, {0, 2}, 0}},
            "noise_scale is 0"},
           {{Regression{Regression::kGaussian, design, {0}}},
            "response has 1 values"},
           {{Regression{Regression::kGaussian, {2, 2, {1}}, {0, 1}}},
            "design has 2 rows"},
           {{OnLine("w"), OnPlane("u")},
            "factors[1].formula.parameters has dimension 2"},
           {{Formula{"w", {"w"}, {"x", "y"}, design}}, "columns has 2 names"},
           {{Formula{"1"}}, "has no parameter"},
           {{PowerLog{Values(65)}}, "limit of 64"},
           {{PowerLog{{0}, std::nan("")}}, "power_log.power is NaN"},
           {{Constraint{HalfSpace{{0, 0}}}}, "half_space.normal is empty or 0"},
           {{Constraint{HalfSpace{{1}}, -1}}, "temperature is -1"},
           {{Constraint{HalfSpace{{1}, 1}}, Constraint{HalfSpace{{-1}, 1}}},
            "no mass"},
           {{Constraint{Inequality{"-1 - u^2", {"u", "v"}}}}, "no mass"}}) {
    EXPECT_TRUE(IsRefused(Posterior(*Normal({0}, {1}), factors), words));
  }
  EXPECT_TRUE(IsRefused(
      Posterior(*Normal({0}, {1}), {OnPlane("u")}, {.max_evaluations = 100}),
      "max_evaluations"));
}

}  // namespace

}  // namespace localmass::core
