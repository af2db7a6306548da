#include "server/handlers/job.h"

#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "server/testing/matchers.h"
#include "server/testing/requests.h"

namespace localmass::server {
namespace {

template <typename Response>
absl::StatusOr<Response> ServeBytes(const google::protobuf::Descriptor& type,
                                    std::string request, const Limits& limits,
                                    core::Context context) {
  MemoryBudget budget(limits.max_memory_bytes);
  MemoryReservation memory(budget);
  LOCALMASS_ASSIGN_OR_RETURN(
      const auto job, AdmitJob(type, std::move(request), limits, 2, memory));
  context.max_evaluations = limits.max_evaluations;
  LOCALMASS_ASSIGN_OR_RETURN(const std::string bytes, job->Run(context));
  Response response;
  EXPECT_TRUE(response.ParseFromString(bytes));
  return response;
}

template <typename Request, typename Response>
absl::StatusOr<Response> Serve(const std::string& text, const Limits& limits) {
  return ServeBytes<Response>(*Request::descriptor(),
                              FromText<Request>(text).SerializeAsString(),
                              limits, {});
}

auto Mass(const std::string& text, const Limits& limits = {}) {
  return Serve<v1::ComputeBallMassRequest, v1::ComputeBallMassResponse>(text,
                                                                        limits);
}

auto MassOf(const std::string& measure, const Limits& limits = {}) {
  return Mass(absl::StrCat("measure {", measure, "} balls {radii: 1}"), limits);
}

auto Index(const std::string& text, const Limits& limits = {}) {
  return Serve<v1::EstimateMassIndexRequest, v1::EstimateMassIndexResponse>(
      text, limits);
}

auto Compare(const std::string& text, const Limits& limits = {}) {
  return Serve<v1::ComputeReKlBoundsRequest, v1::ComputeReKlBoundsResponse>(
      text, limits);
}

auto Audit(const std::string& text) {
  return Serve<v1::AuditCoordinatesRequest, v1::AuditCoordinatesResponse>(text,
                                                                          {});
}

auto Batch(const std::string& bytes, const Limits& limits = {},
           const core::Context& context = {}) {
  return ServeBytes<v1::RunBatchResponse>(*v1::RunBatchRequest::descriptor(),
                                          bytes, limits, context);
}

std::string Item(const std::string& call_text) {
  return WireField(1, FromText<v1::Call>(call_text).SerializeAsString());
}

std::string MassItem(const std::string& request_bytes) {
  return WireField(1, WireField(1, request_bytes));
}

double NormalCdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// No two parameters are equal, so passing one in another's place shows.
TEST(Conversion, EveryKindReachesTheCoreWithItsParameters) {
  const double pi = std::numbers::pi;
  const double normal = NormalCdf(0.25) - NormalCdf(-0.75);
  const std::vector<std::pair<std::string, double>> masses_of_unit_ball = {
      {"normal {loc: 0.5 scale: 2}", normal},
      {"gaussian {mean: 0.5 low_rank_covariance {diagonal: 7 factor {rows: 1 "
       "columns: 1 values: 2} middle {rows: 1 columns: 1 values: -0.75}}}",
       normal},
      {"gaussian {mean: 0.5 low_rank_precision {diagonal: 0.16 factor {rows: 1 "
       "columns: 1 values: 0.3}}}",
       normal},
      {"laplace {loc: 0.5 scale: 2}",
       1 - (std::exp(-0.25) + std::exp(-0.75)) / 2},
      {"cauchy {loc: 0.5 scale: 2}", (std::atan(0.25) + std::atan(0.75)) / pi},
      {"log_normal {loc: 0.5 scale: 2}", NormalCdf(-0.25)},
      {"student_t {dof: 1 loc: 0.5 scale: 2}",
       (std::atan(0.25) + std::atan(0.75)) / pi},
      {"uniform {lower: 0.5 upper: 3}", 0.2},
      {"gamma {shape: 2 rate: 3}", 1 - 4 * std::exp(-3)},
      {"half_normal {scale: 2}", 2 * NormalCdf(0.5) - 1},
      {"half_cauchy {scale: 2}", 2 * std::atan(0.5) / pi},
      {"half_student_t {dof: 1 scale: 2}", 2 * std::atan(0.5) / pi},
      {"exponential {rate: 3}", 1 - std::exp(-3)},
      {"inverse_gamma {shape: 2 scale: 3}", 4 * std::exp(-3)},
      {"log_uniform {lower: 0.5 upper: 8}", 0.25},
      {"truncated {measure {uniform {lower: 0 upper: 9}} lower: 0.5 upper: 3}",
       0.2},
      {("independent {mixture {components {atom {}} components {atom "
        "{location: 5}}}} dimension: 2"),
       0.25},
      {"spike_and_slab {spike_weight: 0.3 slab {normal {loc: 0.5 scale: 2}}}",
       0.3 + 0.7 * normal},
      {"hard_concrete {logit: 0.3 scale: 4 temperature: 0.5 lower: -0.2 upper: "
       "1.3}",
       Sigmoid(0.5 * std::log(0.3 / 0.7) - 0.3)},
      {"hard_concrete {logit: 0.3 scale: 2}", Sigmoid(-0.3)},
      {"atom {location: 1.5}", 0},
      {"gaussian {mean: 0.5 covariance {rows: 1 columns: 1 values: 4}}",
       normal},
      {"gaussian {mean: 0.5 precision {rows: 1 columns: 1 values: 0.25}}",
       normal},
      {"gaussian {mean: 0.5 factor {rows: 1 columns: 2 values: [1.2, 1.6]}}",
       normal},
      {"radial {exponent: 3 log_exponent: 1 max_radius: 2}",
       (1 + std::log(2)) / 8},
      {"mixture {weights: [1, 3] components {atom {}} components {atom "
       "{location: 5}}}",
       0.25},
      {"product {factors {normal {}} factors {normal {}}}", 1 - std::exp(-0.5)},
      {"pooled {atom {location: [0, 2, 3, 4]}}", 0.25},
      {"marginal {measure {normal {loc: [9, 0.5] scale: 2}} coordinates: 1}",
       normal},
      {"draws {values {rows: 4 columns: 1 values: [0.5, 2, 3, 4]}}", 0.25},
      {"normal {} dimension: 2", 1 - std::exp(-0.5)},
      {"mixture {components {normal {}} components {atom {location: [5, 6]}}} "
       "dimension: 2",
       (1 - std::exp(-0.5)) / 2},
  };
  for (const auto& [measure, mass] : masses_of_unit_ball) {
    const auto response = MassOf(measure);
    ASSERT_THAT(response, IsOk()) << measure;
    EXPECT_NEAR(response->masses(0).mass(), mass, 1e-12) << measure;
  }
  EXPECT_NEAR(Mass("measure {beta {alpha: 3 beta: 1}} balls {radii: 0.5}")
                  .value()
                  .masses(0)
                  .mass(),
              0.125, 1e-12);
  EXPECT_EQ(Index("measure {horseshoe {loc: 3}} center: 3")
                .value()
                .log_index()
                .value(),
            1);
}

TEST(Conversion, EveryFactorReachesTheCoreWithItsParameters) {
  // Each likelihood is weighed at the prior's two atoms, of which the ball
  // holds the first.
  const std::string design = "design {rows: 1 columns: 1 values: 3}";
  const std::vector<std::pair<std::string, double>> ratios_at_2_and_at_half = {
      {"regression {family: FAMILY_GAUSSIAN response: 1 noise_scale: 4 " +
           design + "}",
       std::exp((0.25 - 25) / 32)},
      {"regression {family: FAMILY_LOGISTIC response: 0 " + design + "}",
       Sigmoid(-6) / Sigmoid(-1.5)},
      {"regression {family: FAMILY_POISSON response: 90 " + design + "}",
       std::exp(90 * 4.5 - std::exp(6) + std::exp(1.5))},
      {"formula {log_likelihood: 'w * x / y' parameters: 'w' columns: ['x', "
       "'y'] data {rows: 1 columns: 2 values: [1, 3]}}",
       std::exp(0.5)},
      {"power_log {center: 1 power: 3 log_power: 1}",
       8 * std::log(std::exp(1) + 1) / std::log(std::exp(1) + 2)},
      {"constraint {half_space {normal: 2 offset: 3} temperature: 4}",
       Sigmoid(0.25) / Sigmoid(-0.5)},
      {"constraint {inequality {expression: '1 - w' parameters: 'w'}}", 0}};
  for (const auto& [factor, ratio] : ratios_at_2_and_at_half) {
    const auto response = MassOf(
        "posterior {prior {mixture {components {atom {location: 0.5}} "
        "components {atom {location: 2}}}} factors {" +
        factor + "}}");
    ASSERT_TRUE(response.ok()) << response.status();
    EXPECT_NEAR(response->masses(0).mass(), 1 / (1 + ratio), 1e-12) << factor;
  }
}

TEST(Conversion, APosteriorTakesItsDimensionAndSeed) {
  const auto log_mass = [](int seed) {
    return Mass(absl::StrCat("measure {dimension: 2 posterior {prior {normal "
                             "{}} factors {power_log {power: 2}}}} "
                             "balls {radii: 1} accuracy {seed: ",
                             seed, "}"))
        ->masses(0)
        .log_mass();
  };
  // The squared distance is chi-squared with 4 degrees of freedom.
  EXPECT_NEAR(log_mass(1), std::log(1 - 1.5 * std::exp(-0.5)), 0.01);
  EXPECT_NE(log_mass(1), log_mass(2));
}

// The mean of 1, 2 and 6, with unit noise and a standard normal prior.
auto Analyze(const std::string& extra, const std::string& scale = "1") {
  return Serve<v1::AnalyzeModelRequest, v1::AnalyzeModelResponse>(
      "model {prior {normal {scale: " + scale +
          R"(}} factors {regression {family: FAMILY_GAUSSIAN
          design {rows: 3 columns: 1 values: [1, 1, 1]} response: [1, 2, 6]}}})" +
          extra,
      {});
}

TEST(Conversion, AnAnalysisKeepsItsParts) {
  const auto full = Analyze(R"(held_out {regression {family: FAMILY_GAUSSIAN
      design {rows: 1 columns: 1 values: 1} response: 3}})")
                        .value();
  const double constant = std::log(2 * std::numbers::pi) / 2;
  EXPECT_TRUE(full.regular());
  EXPECT_NEAR(full.maximum_likelihood(0), 3, 1e-12);
  EXPECT_NEAR(full.laplace().mean(0), 2.25, 1e-12);
  EXPECT_NEAR(full.laplace().covariance().values(0), 0.25, 1e-12);
  EXPECT_NEAR(full.posterior_standard_deviation(0), 0.5, 1e-12);
  EXPECT_NEAR(full.trace_ratio(), 14.0 / 3, 1e-12);
  EXPECT_NEAR(full.free_energy_expansion().prior(), constant + 4.5, 1e-12);
  EXPECT_NEAR(full.maximum_likelihood_losses().generalization().value(),
              constant, 1e-12);
  EXPECT_NEAR(full.losses().generalization().value(),
              constant + std::log(1.25) / 2 + 0.75 * 0.75 / 2.5, 1e-12);
  EXPECT_EQ(full.observations(), 3);

  const auto quick = Analyze("laplace_only: true").value();
  EXPECT_NEAR(quick.laplace_free_energy(), full.free_energy().value(), 1e-12);
  EXPECT_FALSE(quick.has_regular() || quick.has_losses());
}

TEST(BadInput, NamesThePartOfAModelAtFault) {
  EXPECT_THAT(Analyze("", "-1").status(),
              IsRefused("model.prior.normal.scale[0] is -1"));
  EXPECT_THAT(Analyze("held_out {regression {}}").status(),
              IsRefused("held_out.regression.family is missing"));
  EXPECT_THAT((Serve<v1::AnalyzeModelRequest, v1::AnalyzeModelResponse>("", {})
                   .status()),
              IsRefused("model"));
}

TEST(BadInput, NamesTheFactorAtFault) {
  for (const auto& [factor, words] :
       std::vector<std::pair<std::string, std::string>>{
           {"", "measure.posterior.factors[0] is missing or empty"},
           {"regression {}",
            "measure.posterior.factors[0].regression.family is missing"},
           {"constraint {}",
            "measure.posterior.factors[0].constraint is missing"},
           {"formula {log_likelihood: 'w +' parameters: 'w'}",
            "measure.posterior.factors[0].formula.log_likelihood is wrong at "
            "its end"}}) {
    EXPECT_THAT(MassOf("posterior {prior {normal {}} factors {" + factor + "}}")
                    .status(),
                IsRefused(words));
  }
}

TEST(Conversion, BallsKeepTheirCenterNormAndOrder) {
  const auto response =
      Mass(R"(measure {uniform {lower: 0 upper: 4} dimension: 2}
      balls {center: [0, 2] radii: [1, 0.5] norm: NORM_MAXIMUM})")
          .value();
  EXPECT_NEAR(response.masses(0).mass(), 0.125, 1e-14);
  EXPECT_FALSE(response.masses(0).has_slope());
  EXPECT_EQ(response.masses(1).radius(), 0.5);
  EXPECT_NEAR(response.masses(1).slope(), 2, 1e-12);
  EXPECT_EQ(Mass("measure {normal {}} balls {automatic_radii: 7}")
                .value()
                .masses_size(),
            7);
}

TEST(Conversion, AnIndexKeepsWhatIsAbsent) {
  const auto power = Index("measure {gamma {shape: 4 rate: 1}}").value();
  EXPECT_EQ(power.regime(), v1::EstimateMassIndexResponse::REGIME_POWER_LAW);
  EXPECT_EQ(power.basis(), v1::BASIS_DERIVED);
  EXPECT_EQ(power.power_index().value(), 0.25);
  EXPECT_EQ(power.exponent().value(), 4);
  EXPECT_FALSE(power.derivation().empty());

  const auto atom =
      Index("measure {spike_and_slab {spike_weight: 0.3 slab {normal {}}}}")
          .value();
  EXPECT_EQ(atom.regime(), v1::EstimateMassIndexResponse::REGIME_ATOM);
  EXPECT_NEAR(atom.atom_mass().value(), 0.3, 1e-15);
  EXPECT_FALSE(atom.has_log_index());

  const auto curve =
      Index(R"(curve {dimension: 4 log_radii: [-1, -2, -3, -4, -5, -6, -7, -8]
      log_masses: [-2, -4, -6, -8, -10, -12, -14, -16]})")
          .value();
  EXPECT_EQ(curve.basis(), v1::BASIS_NUMERICAL);
  EXPECT_NEAR(curve.power_index().value(), 2, 1e-6);
}

TEST(Conversion, AComparisonKeepsItsDirections) {
  // On (-1, 1), q has half of p's density; at alpha 1/2, f(u) = (1 - sqrt u)^2.
  const auto response = Compare(R"(target {uniform {lower: -2 upper: 2}}
      approximation {uniform {lower: -4 upper: 4}} balls {radii: 1})")
                            .value();
  const v1::ReKlAtRadius& ball = response.balls(0);
  const double f_of_half = std::pow(1 - std::sqrt(0.5), 2);
  EXPECT_NEAR(ball.target().mass(), 0.5, 1e-14);
  EXPECT_NEAR(ball.approximation().mass(), 0.25, 1e-14);
  EXPECT_NEAR(ball.approximation_to_target().divergence(), f_of_half / 2,
              1e-10);
  EXPECT_NEAR(ball.approximation_to_target().normalized(), f_of_half, 1e-10);
  EXPECT_NEAR(ball.approximation_to_target().ratio_lower(), 0.5, 1e-8);
  EXPECT_NEAR(ball.target_to_approximation().normalized(), 2 * f_of_half,
              1e-10);
  EXPECT_NEAR(ball.log_mass_ratio().value(), std::log(0.5), 1e-12);
  EXPECT_NEAR(response.approximation_to_target_limit(), f_of_half, 1e-12);
  EXPECT_NEAR(response.target_to_approximation_limit(), 2 * f_of_half, 1e-12);
  EXPECT_EQ(response.order(), v1::SCALE_ORDER_SAME);

  const auto hole = Compare(R"(target {uniform {lower: 2 upper: 3}}
      approximation {normal {}} balls {radii: 1})")
                        .value();
  EXPECT_FALSE(hole.balls(0).approximation_to_target().has_normalized());
  EXPECT_EQ(hole.order(), v1::SCALE_ORDER_THICKER);
}

// 0.005, 0.015, ..., 1.995, out of order.
std::string EvenDraws() {
  std::string values;
  for (int i = 0; i < 200; ++i) {
    absl::StrAppend(&values, " values: ", (i * 77 % 200 + 0.5) / 100);
  }
  return "values {rows: 200 columns: 1" + values + "}";
}

TEST(Conversion, DrawsKeepTheirCountsAndWeights) {
  const std::string draws = "draws {" + EvenDraws() + "}";
  const v1::BallMass mass = MassOf(draws).value().masses(0);
  EXPECT_EQ(mass.draws_inside(), 100);
  EXPECT_GT(mass.effective_draws(), 0);
  EXPECT_FALSE(MassOf("normal {}").value().masses(0).has_draws_inside());
  EXPECT_EQ(Index("measure {" + draws + "}").value().basis(),
            v1::BASIS_STATISTICAL);
  EXPECT_TRUE(Compare("target {normal {}} approximation {" + draws +
                      "} balls {radii: 1}")
                  .value()
                  .balls(0)
                  .approximation_to_target()
                  .from_cells());
  EXPECT_NEAR(MassOf("draws {values {rows: 4 columns: 1 values: [0, 2, 0.5, "
                     "3]} log_weights: [0, 0, -inf, -inf]}")
                  .value()
                  .masses(0)
                  .mass(),
              0.5, 1e-14);
}

TEST(Conversion, AnAuditKeepsItsOptionsAndNames) {
  // Next to 0.5, w[1] has a tenth of the target's density.
  const std::string request = R"(center: 0.5 radius: 0.25
      target {uniform {lower: 0 upper: 1} dimension: 3
              variables {name: "w" shape: 2} variables {name: "old"}}
      approximation {uniform {lower: 0 upper: [1, 1, 10]}
                     variables {name: "new"} variables {name: "w" shape: 2}})";
  const auto audit = Audit(request + "max_findings: 1").value();
  EXPECT_EQ(audit.verdict(), v1::VERDICT_LOST);
  ASSERT_EQ(audit.findings_size(), 1);
  const v1::Finding& finding = audit.findings(0);
  EXPECT_EQ(finding.name(), "w[1]");
  EXPECT_EQ(finding.coordinate(), 1);
  EXPECT_EQ(finding.center(), 0.5);
  EXPECT_EQ(finding.order(), v1::SCALE_ORDER_SAME);
  EXPECT_EQ(finding.verdict(), v1::VERDICT_LOST);
  EXPECT_NEAR(finding.ball().approximation().mass(), 0.05, 1e-14);
  ASSERT_EQ(audit.variables_size(), 1);
  EXPECT_EQ(audit.variables(0).kept(), 1);
  EXPECT_EQ(audit.variables(0).lost(), 1);
  EXPECT_NEAR(audit.variables(0).target_mean_mass(), 0.5, 1e-14);
  EXPECT_NEAR(audit.variables(0).approximation_mean_mass(), 0.275, 1e-14);
  EXPECT_THAT(audit.target_only(), testing::ElementsAre("old"));
  EXPECT_THAT(audit.approximation_only(), testing::ElementsAre("new"));

  EXPECT_EQ(Audit(request + "tolerated_factor: 11").value().verdict(),
            v1::VERDICT_KEPT);
  EXPECT_EQ(
      Audit(request + "every_coordinate: true").value().findings(0).name(),
      "w[0]");
  EXPECT_THAT(Audit(request + "alpha: 2"), IsRefused("alpha is 2"));
  EXPECT_EQ(Batch(Item("audit_coordinates {" + request + "max_findings: 1}"))
                .value()
                .results(0)
                .audit_coordinates()
                .SerializeAsString(),
            audit.SerializeAsString());
}

auto BayesFactorsFor(const std::string& text) {
  return Serve<v1::ComputeBayesFactorsRequest, v1::ComputeBayesFactorsResponse>(
      text, {});
}

TEST(Conversion, BayesFactorsKeepTheirNullsNamesAndReasons) {
  const std::string request = R"(center: [0, 1, -1] radius: [0, 0, 0.5]
      prior {half_normal {} dimension: 3 variables {name: "c"}
             variables {name: "b"} variables {name: "d"}}
      posterior {half_normal {scale: 0.25} dimension: 3 variables {name: "a"}
                 variables {name: "b" labels: "beta"} variables {name: "c"}})";
  const auto answer = BayesFactorsFor(request).value();
  ASSERT_EQ(answer.factors_size(), 2);
  const v1::BayesFactor& found = answer.factors(0);
  EXPECT_EQ(found.coordinate(), 1);
  EXPECT_EQ(found.name(), "b");
  EXPECT_EQ(found.label(), "beta");
  EXPECT_EQ(found.center(), 1);
  EXPECT_NEAR(found.log_bayes_factor(), 7.5 - std::log(4), 1e-12);
  EXPECT_LT(found.log_lower(), found.log_upper());
  EXPECT_EQ(found.evidence(), v1::EVIDENCE_EXTREME_AGAINST_NULL);
  const v1::BayesFactor& withheld = answer.factors(1);
  EXPECT_EQ(withheld.radius(), 0.5);
  EXPECT_FALSE(withheld.has_log_bayes_factor());
  EXPECT_EQ(withheld.evidence(), v1::EVIDENCE_UNDETERMINED);
  EXPECT_THAT(withheld.reason(), testing::HasSubstr("no mass at the null"));
  EXPECT_THAT(answer.prior_only(), testing::ElementsAre("d"));
  EXPECT_THAT(answer.posterior_only(), testing::ElementsAre("a"));
  EXPECT_EQ(Batch(Item("compute_bayes_factors {" + request + "}"))
                .value()
                .results(0)
                .compute_bayes_factors()
                .SerializeAsString(),
            answer.SerializeAsString());
  EXPECT_THAT(BayesFactorsFor("posterior {normal {}}"),
              IsRefused("prior is missing"));
  EXPECT_THAT(BayesFactorsFor("prior {normal {}}"),
              IsRefused("posterior is missing"));
}

TEST(Conversion, BayesFactorsOfAMarginalStillIntegrateTheModel) {
  // The posterior of b is N(10, 1).
  const std::string model = R"(posterior {prior {normal {scale: 2}} factors {
      formula {log_likelihood: "10 * b - 3 * b^2 / 8 - a^2"
               parameters: ["a", "b"]}}})";
  const auto selected = [&](const std::string& coordinate) {
    return BayesFactorsFor(
        "posterior {variables {name: 'slope'} marginal "
        "{coordinates: " +
        coordinate + " measure {" + model + "}}}");
  };
  const auto answer = selected("1").value();
  ASSERT_EQ(answer.factors_size(), 1);
  EXPECT_EQ(answer.factors(0).coordinate(), 0);
  EXPECT_EQ(answer.factors(0).name(), "slope");
  EXPECT_NEAR(answer.factors(0).log_bayes_factor(), 50 - std::log(2), 0.02);
  EXPECT_EQ(BayesFactorsFor("posterior {" + model + "}")->factors(1).name(),
            "b");
  EXPECT_THAT(selected("2"),
              IsRefused("posterior.marginal.coordinates[0] is 2"));
}

TEST(Conversion, CoordinateMassesKeepTheirBallsAndGroups) {
  const auto each = [](const std::string& text) {
    return Serve<v1::ComputeCoordinateMassesRequest,
                 v1::ComputeCoordinateMassesResponse>(text, {});
  };
  const std::string layer =
      "measure {normal {} dimension: 6 variables {name: 'w' shape: [2, 3]}} "
      "radii: 1 ";
  const double log_side = std::log(NormalCdf(3) - NormalCdf(1));
  const auto rows =
      each(layer + "center: 2 group_axis: 0 norm: NORM_MAXIMUM").value();
  ASSERT_EQ(rows.log_masses_size(), 2);
  EXPECT_NEAR(rows.log_masses(1), 3 * log_side, 1e-12);
  EXPECT_LT(rows.log_masses_lower(1), rows.log_masses_upper(1));
  const auto weights = each(layer + "center: 2").value();
  ASSERT_EQ(weights.log_masses_size(), 6);
  EXPECT_NEAR(weights.log_masses(5), log_side, 2 * weights.log_error());
  EXPECT_THAT(
      each("radii: 1 group_axis: 0 measure {normal {} variables {name: 'w' "
           "shape: [4611686018427387904, 4611686018427387904, 0]}}"),
      IsRefused("measure.variables[0].shape[2]"));
}

TEST(BadInput, NamesThePathTheValueAndTheRule) {
  const std::vector<std::pair<std::string, std::string>> errors = {
      {"", "measure is missing or empty"},
      {"mixture {components {normal {}} components {normal {scale: -1}}}",
       "measure.mixture.components[1].normal.scale[0] is -1; it must be "
       "positive"},
      {"product {factors {normal {}} factors {}}",
       "measure.product.factors[1] is missing or empty"},
      {"spike_and_slab {spike_weight: 0.5}",
       "measure.spike_and_slab.slab is missing"},
      {"spike_and_slab {spike_weight: 2 slab {normal {}}}",
       "measure.spike_and_slab.spike_weight[0] is 2"},
      {"mixture {}", "measure.mixture.components is empty"},
      {"mixture {weights: 0 components {normal {}}}",
       "measure.mixture.weights[0] is 0"},
      {"hard_concrete {logit: 0 temperature: 0}",
       "measure.hard_concrete.temperature is 0"},
      {"radial {exponent: 1 max_radius: 0}", "measure.radial.max_radius is 0"},
      {"gaussian {}", "measure.gaussian has no matrix"},
      {"gaussian {precision {rows: 2 columns: 2 values: 1}}",
       "measure.gaussian.precision has"},
      {"gaussian {factor {rows: -1 columns: -1 values: 1}}",
       "measure.gaussian.factor has"},
      {"draws {}", "measure.draws.values.rows is 0"},
      {"draws {values {rows: 2 columns: 1 values: [1, 2]} chain_lengths: 3}",
       "measure.draws.chain_lengths"},
      {"pooled {normal {scale: 0}}", "measure.pooled.normal.scale[0] is 0"},
      {"marginal {coordinates: 0}", "measure.marginal.measure is missing"},
      {"marginal {measure {normal {}} coordinates: 1}",
       "measure.marginal.coordinates[0] is 1"},
      {"normal {} dimension: -3", "measure.dimension is -3"},
      {"normal {loc: [1, 2]} dimension: 3", "measure.dimension is 3"},
      {"normal {} variables {}", "measure.variables[0].name is empty"},
      {"normal {} variables {name: 'w' shape: [1, 0]}",
       "measure.variables[0].shape[1] is 0"},
      {"normal {} variables {name: 'w' shape: [4294967296, 4294967296]}",
       "measure.variables cover 1.8"},
      {R"(normal {} dimension: 2 variables {name: 'a\n'} variables {name: 'a\n'})",
       R"(measure.variables[1].name is "a\n", as is that of variables[0])"},
  };
  for (const auto& [measure, message] : errors) {
    EXPECT_THAT(MassOf(measure), IsRefused(message)) << measure;
  }
  EXPECT_THAT(
      MassOf("normal {} dimension: 7 variables {name: 'w' shape: [2, 3]} "
             "variables {name: 'b'}"),
      IsOk());
  EXPECT_THAT(Mass("measure {normal {}} balls {radii: [1, -1]}"),
              IsRefused("balls.radii[1] is -1"));
  EXPECT_THAT(Index(""), IsRefused("measure, curve and loss are all missing"));
  EXPECT_THAT(Index("curve {} center: 1"),
              IsRefused("center is given with a curve"));
  EXPECT_THAT(Compare("target {normal {}} approximation {normal {scale: 0}}"),
              IsRefused("approximation.normal.scale[0] is 0"));
  EXPECT_THAT(Compare("target {normal {}} approximation {normal {}} balls "
                      "{radii: 1} alpha: 0"),
              IsRefused("alpha is 0"));
}

TEST(BadInput, AStringMustBeUtf8) {
  const std::string request = WireField(
      1, WireField(v1::Measure::kVariablesFieldNumber, WireField(1, "\xff")));
  EXPECT_THAT(ServeBytes<v1::ComputeBallMassResponse>(
                  *v1::ComputeBallMassRequest::descriptor(), request, {}, {}),
              IsRefused("UTF-8"));
}

TEST(Accuracy, IsCheckedAndPassedOn) {
  const auto with = [](const std::string& accuracy) {
    return Mass(
        "measure {normal {scale: [1, 2, 3]}} balls {radii: [1, 2, 3]} accuracy "
        "{" +
        accuracy + "}");
  };
  EXPECT_THAT(with("relative_tolerance: -1"),
              IsRefused("accuracy.relative_tolerance is -1"));
  EXPECT_THAT(with("max_evaluations: 0"),
              IsRefused("accuracy.max_evaluations is 0"));
  EXPECT_THAT(with("max_evaluations: 1"), IsRefused("max_evaluations"));
  EXPECT_EQ(with("relative_tolerance: 1e-30").value().warnings().at(0).code(),
            "TOLERANCE_NOT_MET");
}

TEST(Limits, EachIsNamedWithItsValue) {
  EXPECT_THAT(MassOf("normal {} dimension: 50000000"), IsOk());
  EXPECT_THAT(MassOf("normal {} dimension: 50000001"),
              IsRefused("measure.dimension is 50000001; the server's limit is "
                        "50000000 (max-coordinates)"));
  EXPECT_THAT(MassOf("product {factors {normal {} dimension: 30000000} "
                     "factors {normal {} dimension: 30000000}}"),
              IsRefused("measure has 60000000 coordinates"));
  EXPECT_THAT(
      MassOf("gaussian {covariance {rows: 4294967296 columns: 4294967296}}"),
      IsRefused("measure.gaussian.covariance has a side of 4294967296"));
  EXPECT_THAT(Mass("measure {normal {}} balls {automatic_radii: 10001}"),
              IsRefused("balls.automatic_radii is 10001"));
  EXPECT_THAT(
      Mass("measure {normal {}} balls {radii: [1, 2]}", {.max_radii = 1}),
      IsRefused("balls.radii has 2 values"));
  EXPECT_THAT(Index("curve {log_radii: [1, 2]}", {.max_radii = 1}),
              IsRefused("curve.log_radii has 2 values"));
  EXPECT_THAT(Mass("measure {normal {}} balls {automatic_radii: 1000}",
                   {.max_response_bytes = kKiB}),
              IsRefused("(max-response-size)"));
}

TEST(Limits, ALowRankGaussianCountsOnlyItsColumns) {
  std::string ones = "1";
  for (int i = 1; i < 20'000; ++i) ones += ", 1";
  const auto gaussian = [&](int rows) {
    return absl::StrCat(
        "gaussian {low_rank_precision {diagonal: 2 factor {rows: ", rows,
        " columns: ", 20'000 / rows, " values: [", ones, "]}}}");
  };
  EXPECT_THAT(MassOf(gaussian(20'000), {.max_memory_bytes = 64 * kMiB}),
              IsOk());
  EXPECT_THAT(MassOf(gaussian(2)),
              IsRefused("low_rank_precision.factor has 10000 columns"));
}

TEST(Limits, ASmallRequestForMuchIsRefusedBeforeItRuns) {
  const std::string pair =
      "target {normal {} dimension: 50000000} "
      "approximation {normal {scale: 2} dimension: 50000000}";
  EXPECT_THAT(Compare(pair + "balls {radii: 1}"), IsRefused("(max-memory)"));
  EXPECT_THAT(Compare(pair + "balls {automatic_radii: 10000}"),
              IsRefused("(max-evaluations)"));
  EXPECT_THAT(Compare(R"(target {normal {} dimension: 5002}
      approximation {product {factors {normal {} dimension: 5000} factors {
        gaussian {covariance {rows: 2 columns: 2 values: [2, 1, 1, 2]}}}}}
      balls {radii: 1})"),
              IsRefused("has a side of 5002"));
}

TEST(Batch, GivesEachItemWhatItWouldGetAlone) {
  const std::string good = "measure {normal {}} balls {radii: 1}";
  const std::string bad = "measure {normal {scale: -1}} balls {radii: 1}";
  const std::string huge = "measure {normal {} dimension: 99999999999}";
  const std::string index = "measure {horseshoe {}}";
  const std::string pair =
      "target {normal {}} approximation {laplace {}} balls {radii: 1}";
  const auto results = Batch(Item("compute_ball_mass {" + good + "}") +
                             Item("compute_ball_mass {" + bad + "}") +
                             Item("compute_ball_mass {" + huge + "}") +
                             Item("estimate_mass_index {" + index + "}") +
                             Item("compute_re_kl_bounds {" + pair + "}") +
                             Item("") + MassItem(NestedRequest(200)) +
                             MassItem(WireField(1, WireField(99, ""))) +
                             WireField(1, WireField(98, "")))
                           .value()
                           .results();
  ASSERT_EQ(results.size(), 9);
  const auto status = [&](int i) {
    return absl::Status(static_cast<absl::StatusCode>(results[i].code()),
                        results[i].message());
  };
  EXPECT_THAT(status(0), IsOk());
  EXPECT_EQ(results[0].compute_ball_mass().SerializeAsString(),
            Mass(good).value().SerializeAsString());
  EXPECT_THAT(status(1), IsRefused(std::string(Mass(bad).status().message())));
  EXPECT_THAT(status(2), IsRefused(std::string(Mass(huge).status().message())));
  EXPECT_EQ(results[3].estimate_mass_index().SerializeAsString(),
            Index(index).value().SerializeAsString());
  EXPECT_EQ(results[4].compute_re_kl_bounds().SerializeAsString(),
            Compare(pair).value().SerializeAsString());
  EXPECT_THAT(status(5), IsRefused("the call is empty"));
  EXPECT_THAT(status(6), IsRefused("(max-depth)"));
  EXPECT_THAT(results[7].message(),
              testing::StartsWith("measure has field number 99"));
  EXPECT_THAT(status(8), IsUnimplemented("field number 98"));
}

TEST(Batch, MayBeEmpty) { EXPECT_EQ(Batch("").value().results_size(), 0); }

TEST(Batch, HasTheSameBitsOnAnyNumberOfThreads) {
  std::string batch = MassItem(NormalRequest(500'000, 2).SerializeAsString());
  for (int d = 1; d < 100; ++d) {
    batch += MassItem(NormalRequest(d, 5).SerializeAsString());
  }
  core::ThreadPool pool(3);
  const v1::RunBatchResponse alone = Batch(batch).value();
  for (const v1::Result& result : alone.results()) EXPECT_EQ(result.code(), 0);
  EXPECT_EQ(Batch(batch, {}, {.pool = &pool}).value().SerializeAsString(),
            alone.SerializeAsString());
}

TEST(Batch, FailsWhereItemsPassALimitOnlyTogether) {
  const std::string item =
      MassItem(NormalRequest(1000, 100).SerializeAsString());
  for (const auto& [limits, name] : std::vector<std::pair<Limits, std::string>>{
           {{.max_response_bytes = 100 * kKiB}, "(max-response-size)"},
           {{.max_memory_bytes = kMiB}, "(max-memory)"},
           {{.max_evaluations = 5'000'000}, "(max-evaluations)"}}) {
    EXPECT_EQ(Batch(item, limits).value().results(0).code(), 0) << name;
    EXPECT_THAT(Batch(Repeated(item, 100), limits), IsRefused(name));
  }
}

TEST(Batch, CountsEvenEmptyItems) {
  EXPECT_THAT(Batch(Repeated(Item(""), 1'000'000)),
              IsRefused("(max-response-size)"));
}

TEST(Batch, ChecksTheSizeOfErrorsAsItRuns) {
  EXPECT_THAT(Batch(Repeated(MassItem(NestedRequest(30)), 100),
                    {.max_response_bytes = 30 * kKiB}),
              IsRefused("(max-response-size)"));
}

TEST(Batch, AnInterruptionEndsItAll) {
  int polls = 0;
  const core::Context context = {.interrupt = [&] {
    return ++polls < 10 ? absl::OkStatus() : absl::CancelledError("stop");
  }};
  EXPECT_THAT(
      Batch(Repeated(MassItem(SmallRequest().SerializeAsString()), 1000), {},
            context),
      FailsWith(absl::StatusCode::kCancelled, "stop"));
  EXPECT_LT(polls, 20);
}

// The sum and the difference of two standard normals, each of variance 2.
constexpr char kSumAndDifference[] = R"(derived {
    measure {normal {} dimension: 2 variables {name: "b" shape: 2}}
    quantities {name: "sum" formula: "b[0] + b[1]"}
    quantities {name: "gap" formula: "b.1 - b.2"}})";

TEST(DerivedJob, TakesNamesFromVariablesPositionsOrAFormula) {
  const auto mass_of_gap = [](const std::string& source, const char* formula) {
    return MassOf(absl::StrCat("derived {measure {", source,
                               "} quantities {name: 'gap' formula: '", formula,
                               "'}}"))
        .value()
        .masses()
        .at(0)
        .mass();
  };
  EXPECT_NEAR(mass_of_gap("normal {} dimension: 2", "w[0] - w[1]"),
              std::erf(0.5), 1e-12);
  // The second name is that of the difference, and twice it has the variance 8.
  EXPECT_NEAR(mass_of_gap(kSumAndDifference, "2 * gap"), std::erf(0.25), 1e-12);
  // The posterior's variance is 1/2 in each coordinate.
  EXPECT_NEAR(
      mass_of_gap(
          "posterior {prior {normal {}} factors {formula {"
          "log_likelihood: '-(u^2 + v^2) / 2' parameters: ['u', 'v']}}}",
          "u - v"),
      std::erf(std::sqrt(0.5)), 0.02);
}

TEST(DerivedJob, NamesItsCoordinatesThroughAMarginal) {
  const v1::AuditCoordinatesResponse audit =
      Audit(absl::StrCat("every_coordinate: true target {marginal "
                         "{coordinates: [1, 0] measure {",
                         kSumAndDifference,
                         "}}} approximation {normal {scale: [1.4, 0.01]} "
                         "variables {name: 'sum'} variables {name: 'gap'}}"))
          .value();
  ASSERT_EQ(audit.findings_size(), 2);
  EXPECT_EQ(audit.findings(0).name(), "gap");
  EXPECT_EQ(audit.findings(0).verdict(), v1::VERDICT_LOST);
  EXPECT_EQ(audit.findings(1).name(), "sum");
  EXPECT_EQ(audit.findings(1).verdict(), v1::VERDICT_KEPT);
}

TEST(DerivedJob, NamesTheFieldAtFault) {
  EXPECT_THAT(MassOf("derived {}"),
              IsRefused("measure.derived.measure is missing"));
  EXPECT_THAT(MassOf("derived {measure {normal {}}}"),
              IsRefused("measure.derived.quantities"));
  EXPECT_THAT(
      MassOf(
          "derived {measure {normal {}} quantities {name: 'd' formula: 'x'}}"),
      IsRefused("measure.derived.quantities[0].formula"));
  EXPECT_THAT(MassOf(absl::StrCat(kSumAndDifference, " variables {name: 'a'}")),
              IsRefused("measure.variables cover 1"));
  EXPECT_THAT(MassOf(absl::StrCat("marginal {coordinates: 2 measure {",
                                  kSumAndDifference, "}}")),
              IsRefused("measure.marginal.coordinates[0]"));
}

TEST(LossJob, GivesLambdaAndTheNumberOfParameters) {
  // With u = a - 1, the monomial u^2 b^2 has lambda = 1/2 and m = 2.
  const v1::EstimateMassIndexResponse index =
      Index(
          "center: [1, 0, 5] loss {formula {text: '((a - 1) * b)^2' "
          "parameters: ['a', 'b', 'idle']}}")
          .value();
  EXPECT_EQ(index.basis(), v1::BASIS_DERIVED);
  EXPECT_EQ(index.exponent().value(), 0.5);
  EXPECT_EQ(index.log_index().value(), 1);
  EXPECT_EQ(index.loss_parameters(), 3);
  EXPECT_FALSE(index.has_tempering());
}

TEST(LossJob, GivesTheCurveOfALossThatWasSampled) {
  // Under a normal law of scale s, t E[a^2] is 1 / (2 + 1 / (t s^2)).
  const v1::Tempering tempering =
      Index(
          "accuracy {max_evaluations: 20000000} loss {always_sample: true "
          "scale: 0.5 formula {text: 'a^2' parameters: 'a'}}")
          .value()
          .tempering();
  EXPECT_EQ(tempering.scale(), 0.5);
  EXPECT_GT(tempering.gradients(), 0);
  const v1::Tempering::Level& level =
      tempering.levels().at(tempering.levels_size() / 2);
  EXPECT_NEAR(level.effective_coefficient().value(), 0.5, 0.1);
  EXPECT_NEAR(level.log_mass().value(),
              std::log(std::erf(std::sqrt(2 * level.excess()))), 0.3);
}

TEST(LossJob, NamesTheFieldAtFault) {
  const std::string square = "formula {text: 'a^2' parameters: 'a'}";
  EXPECT_THAT(Index("loss {}"), IsRefused("loss is empty"));
  EXPECT_THAT(Index("loss {scale: 0 " + square + "}"),
              IsRefused("loss.scale is 0"));
  EXPECT_THAT(Index("center: [0, 0] loss {" + square + "}"),
              IsRefused("center has 2"));
  EXPECT_THAT(Index("loss {formula {text: 'b^2' parameters: 'a'}}"),
              IsRefused("loss.formula.text is wrong"));
  EXPECT_THAT(Index("loss {formula {text: '1'}}"),
              IsRefused("loss.formula.parameters"));
  EXPECT_THAT(Index("loss {log_density {dimension: 1}}"),
              IsRefused("loss.log_density needs the caller's functions"));
}

}  // namespace
}  // namespace localmass::server
