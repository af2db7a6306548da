#include "client/report/report.h"

#include <gtest/gtest.h>

#include <cmath>

#include "client/report/number_text.h"
#include "client/testing/matchers.h"

namespace localmass::report {
namespace {

using ::localmass::client_testing::FromText;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(NumberText, ShowsMassesThatADoubleCannotHold) {
  const double ln10 = std::log(10);
  EXPECT_EQ(MassText(std::log(0.25)), "0.25");
  EXPECT_EQ(MassText(std::log(2.5) - 5000 * ln10), "2.5e-5000");
  EXPECT_EQ(MassText(std::log(9.999999) - 400 * ln10), "1e-399");
  EXPECT_EQ(MassText(-5e15), "exp(-5e+15)");
  EXPECT_EQ(MassText(-2e-30), "1 - 2e-30");
  EXPECT_EQ(MassText(0), "1");
  EXPECT_EQ(MassText(-INFINITY), "0");
  EXPECT_EQ(FromLog(std::log(3) + 400 * ln10), "3e+400");
  EXPECT_EQ(FromLog(INFINITY), "inf");
}

TEST(MassReport, ShowsErrorMethodWarningsAndTheInnermostSlope) {
  const auto response = FromText<v1::ComputeBallMassResponse>(R"(
    masses {radius: 1 mass: 1}
    masses {radius: 0.1 log_mass: -1000 log_mass_lower: -1000.5 log_mass_upper: -1000 slope: 3}
    masses {radius: 0.01 log_mass: -2000 log_mass_lower: -2000 log_mass_upper: -2000 slope: 4}
    method: "quadrature"
    warnings {code: "TOLERANCE_NOT_MET" message: "too rough"})");
  EXPECT_EQ(Table(response), R"(radius         mass  log mass  +/-  slope
     1            1         0    0      -
   0.1   5.076e-435     -1000  0.5      3
  0.01  2.5765e-869     -2000    0      4

Method: quadrature
Warning TOLERANCE_NOT_MET: too rough
The ball of radius 0.01 has probability 2.5765e-869; between radii 0.01 and 0.1, mass scales like radius^4.
)");
  EXPECT_EQ(
      Csv(response),
      R"(radius,mass,log_mass,log_mass_lower,log_mass_upper,slope,draws_inside,effective_draws,undetermined
1,1,0,0,0,,,,false
0.1,0,-1000,-1000.5,-1000,3,,,false
0.01,0,-2000,-2000,-2000,4,,,false
)");
}

TEST(MassReport, ShowsNoGuessAtAnUndeterminedMass) {
  const auto response = FromText<v1::ComputeBallMassResponse>(R"(
    masses {radius: 0.1 mass: 0.77 log_mass: -77 log_mass_lower: -inf undetermined: true}
    masses {radius: 1 mass: 1 slope: 77})");
  EXPECT_THAT(Table(response), ContainsRegex("0.1 +undetermined +- +- +-\n"));
  EXPECT_THAT(Table(response), testing::Not(HasSubstr("77")));
  EXPECT_EQ(Conclusion(response),
            "The probability of the ball of radius 0.1 is undetermined; that "
            "of radius 1 is 1.");
  EXPECT_THAT(Csv(response),
              EndsWith("\n0.1,,,-inf,0,,,,true\n1,1,0,0,0,,,,false\n"));
}

TEST(ModelAuditReport, SaysWhatTheModelPutsWhereAndWhatTheRunHas) {
  auto response = FromText<v1::AuditCoordinatesResponse>(R"(
    verdict: VERDICT_LOST variables {name: "tau" lost: 1} approximation_rows {rows: 2000}
    findings {name: "tau" verdict: VERDICT_LOST lower: -1e-13 upper: 0.5
      ball {target {log_mass: -2.29 log_mass_lower: -2.3 log_mass_upper: -2.28}
            approximation {log_mass: -inf draws_inside: 0}}})");
  EXPECT_THAT(
      Table(response, Target::kModel),
      EndsWith(" tau: lost. The model puts 0.101 ± 0.001 between 0 and 0.5, "
               "and the run has none of its 2,000 draws there.\n"));
}

TEST(ModelAuditReport, ShowsNothingThatFollowsFromAGuess) {
  const auto response = FromText<v1::AuditCoordinatesResponse>(R"(
    verdict: VERDICT_INCONCLUSIVE approximation_rows {rows: 10}
    variables {name: "tau" inconclusive: 2 target_mean_mass: 0.77}
    findings {name: "tau" verdict: VERDICT_INCONCLUSIVE lower: 0 upper: 1
      test {log_mass_ratio {value: -0.255}}
      ball {target {log_mass: -0.255 undetermined: true} approximation {draws_inside: 10}
            log_mass_ratio {value: -0.255}}})");
  const std::string table = Table(response, Target::kModel);
  EXPECT_THAT(table, HasSubstr(" tau: undetermined. "));
  EXPECT_THAT(table, testing::Not(HasSubstr("0.77")));  // exp(-0.255)
  EXPECT_THAT(Csv(response), testing::Not(HasSubstr("0.255")));
  EXPECT_THAT(Csv(response), EndsWith(",tau,true\n"));
}

TEST(MassReport, AnEmptyBallHasNoNaN) {
  const std::string table = Table(FromText<v1::ComputeBallMassResponse>(
      "masses {radius: 1 log_mass: -inf log_mass_lower: -inf log_mass_upper: "
      "-inf}"));
  EXPECT_THAT(table, testing::Not(HasSubstr("nan")));
  EXPECT_THAT(table, EndsWith("holds no mass at all.\n"));
}

TEST(MassReport, GivesTheBoundOfABallThatSamplingNeverReached) {
  const auto response = FromText<v1::ComputeBallMassResponse>(R"(
    warnings {code: "EMPTY_BALL"}
    masses {radius: 1e-30 undetermined: true log_mass: -inf
            log_mass_lower: -inf log_mass_upper: -23.025850929940457})");
  EXPECT_THAT(Table(response), HasSubstr("1e-30  < 1e-10"));
  EXPECT_THAT(Conclusion(response), HasSubstr("probability is at most 1e-10."));
}

TEST(IndexReport, TellsZeroFromAbsentAndEvidenceFromProof) {
  const auto response = FromText<v1::EstimateMassIndexResponse>(R"(
    regime: REGIME_POWER_LAW basis: BASIS_NUMERICAL dimension: 1
    exponent {value: 2 lower: 1.5 upper: 2.5} log_index {})");
  EXPECT_THAT(Table(response), HasSubstr("2  [1.5, 2.5]"));
  EXPECT_THAT(Table(response), HasSubstr("Judging by finite radii"));
  EXPECT_EQ(
      Csv(response),
      "regime,basis,dimension,power_index,power_index_lower,power_index_upper,"
      "exponent,exponent_lower,exponent_upper,log_index,log_index_lower,log_"
      "index_upper,"
      "atom_mass,atom_mass_lower,atom_mass_upper,upper_power_index,lower_power_"
      "index,exponent_upper_bound\n"
      "power_law,numerical,1,,,,2,1.5,2.5,0,0,0,,,,,,\n");
}

TEST(CompareReport, EndsWithTheServersConclusion) {
  const auto response = FromText<v1::ComputeReKlBoundsResponse>(R"(
    balls {
      radius: 1 target {log_mass: -1} approximation {log_mass: -2} log_mass_ratio {value: -1}
      approximation_to_target {log_divergence: -3 log_normalized: -2 ratio_lower: 0 ratio_upper: 4}
      target_to_approximation {log_divergence: -5 relative_error: 0.5}
    }
    derivation: ["a step", "it is lost"]
    warnings {code: "W" message: "careful"})");
  EXPECT_THAT(Table(response), HasSubstr("[0, 4]"));
  EXPECT_THAT(Table(response),
              EndsWith("\na step\nWarning W: careful\nIt is lost.\n"));
  EXPECT_EQ(Csv(response),
            "radius,log_p,log_q,log_ratio,ratio_lower,ratio_upper,"
            "log_divergence_qp,log_normalized_qp,relative_error_qp,"
            "log_divergence_pq,log_normalized_pq,relative_error_pq,"
            "log_ratio_lower,log_ratio_upper,"
            "log_p_lower,log_p_upper,draws_inside_p,effective_draws_p,"
            "log_q_lower,log_q_upper,draws_inside_q,effective_draws_q,"
            "undetermined\n"
            "1,-1,-2,-1,0,4,-3,-2,0,-5,,0.5,0,0,0,0,,,0,0,,,false\n");
}

// exp(-3) = 0.0498, exp(-2) = 0.135 and exp(-1) = 0.368.
constexpr char kUnreachedBall[] = R"(
  radius: 0.5
  target {log_mass: -2 draws_inside: 175 effective_draws: 1200.4}
  approximation {log_mass: -inf log_mass_lower: -inf log_mass_upper: -3
                 draws_inside: 0 effective_draws: 38.2}
  log_mass_ratio {value: -inf lower: -inf upper: -1})";

TEST(MassReport, ABallThatNoDrawReachedShowsItsBound) {
  v1::ComputeBallMassResponse response;
  *response.add_masses() =
      FromText<v1::ReKlAtRadius>(kUnreachedBall).approximation();
  EXPECT_THAT(Rows(response)[1],
              ElementsAre("0", "< 0.0498", "[0, 0.0498]", "0", "38", ""));
  EXPECT_THAT(Conclusion(response), HasSubstr("probability is < 0.0498"));
}

TEST(CompareReport, GivesDrawsTheirIntervalsAndTheBayesFactor) {
  auto response = FromText<v1::ComputeReKlBoundsResponse>(
      "log_density_ratio {value: -2 lower: -3 upper: -1}");
  *response.add_balls() = FromText<v1::ReKlAtRadius>(kUnreachedBall);
  EXPECT_THAT(Rows(response)[1],
              ElementsAre("0.5", "0.135", "< 0.0498", "< 0.368", "[0, 0.368]",
                          "", "", "1200", "38"));
  EXPECT_THAT(Table(response),
              ContainsRegex("0.135 \\[0.0498, 0.368].*use bayes-factor"));
}

v1::AuditCoordinatesResponse AuditOf(const std::string& name) {
  auto response = FromText<v1::AuditCoordinatesResponse>(R"(
    verdict: VERDICT_LOST pareto_k: 0.25 target_only: ["eta", "z"]
    findings {coordinate: 3 verdict: VERDICT_LOST order: SCALE_ORDER_THINNER}
    variables {name: "v" lost: 1})");
  response.mutable_findings(0)->set_name(name);
  *response.mutable_findings(0)->mutable_ball() =
      FromText<v1::ReKlAtRadius>(kUnreachedBall);
  return response;
}

TEST(AuditReport, SaysWhereAndOnHowLittleEvidence) {
  const std::string table = Table(AuditOf("tau"));
  EXPECT_THAT(table, StartsWith("parameter"));
  EXPECT_THAT(table, HasSubstr("target, and so not compared: eta, z\n"));
  EXPECT_THAT(table, HasSubstr("Pareto k = 0.25"));
  EXPECT_THAT(
      table,
      EndsWith("lost mass at 1 of 1 parameter. For tau in (-0.5, 0.5), the "
               "target has mass 0.135 (from 1200 effective draws) and the "
               "approximation has mass < 0.0498 (from 38 effective draws).\n"));
  EXPECT_THAT(Csv(AuditOf("tau")), HasSubstr("\n3,tau,lost,thinner,0,0.5,-2,"));
}

TEST(AuditReport, SumsUpFirstWhereTheFindingsLeaveSomeOut) {
  v1::AuditCoordinatesResponse response = AuditOf("");
  *response.add_variables() =
      FromText<v1::VariableSummary>("name: 'layer' kept: 90 gained: 9");
  EXPECT_THAT(Table(response), StartsWith("variable"));
  EXPECT_THAT(Conclusion(response),
              HasSubstr("1 of 100 parameters, and gained it at 9. For [3] in"));
}

TEST(AuditReport, QuotesNoMassFromWeightsThatCannotBeTrusted) {
  v1::AuditCoordinatesResponse response = AuditOf("tau");
  response.set_verdict(v1::VERDICT_INCONCLUSIVE);
  response.set_pareto_k(0.5004);
  response.set_pareto_k_threshold(0.5);
  EXPECT_THAT(Table(response), HasSubstr("k = 0.5004; above 0.5 they"));
  EXPECT_THAT(Conclusion(response), EndsWith("weights to correct it."));
}

TEST(AuditReport, SaysWhatDiffersAndWhatWouldSettleIt) {
  auto response = FromText<v1::AuditCoordinatesResponse>(R"(
    verdict: VERDICT_INCONCLUSIVE differing: 1 draws_needed: 9000
    findings {name: "tau" verdict: VERDICT_INCONCLUSIVE differs: true
              diagnosis: "lost lower tail" draws_needed: 6100
              test {log_mass_ratio {value: -1 lower: -2 upper: -0.1} risk: 2e-6}}
    variables {name: "tau" inconclusive: 2})");
  *response.mutable_findings(0)->mutable_ball() =
      FromText<v1::ReKlAtRadius>(kUnreachedBall);
  EXPECT_THAT(Rows(response)[1],
              ElementsAre("tau", "differs", "lost lower tail", "(-0.5, 0.5)",
                          "0.135", "< 0.0498", "0.368", "[0.135, 0.905]",
                          "2e-06", "1200", "38"));
  EXPECT_THAT(Conclusion(response),
              HasSubstr("The masses differ at 1 of them"));
  EXPECT_THAT(Conclusion(response),
              EndsWith("About 6100 draws of each measure would settle that, "
                       "and 9000 would settle every parameter."));
  EXPECT_THAT(Csv(response), HasSubstr("tau,inconclusive,"));
  EXPECT_THAT(
      Csv(response),
      EndsWith(",lost lower tail,true,-2,-0.1,2e-06,6100,,tau,false\n"));
}

TEST(AuditReport, SaysHowFarKeptGoesAndWhatIsJointlyLost) {
  auto response = FromText<v1::AuditCoordinatesResponse>(R"(
    verdict: VERDICT_KEPT kept_down_to: 0.0621 variables {kept: 2}
    approximation_rows {rows: 1000 distinct_rows: 700}
    dependence {verdict: VERDICT_LOST findings {
      coordinates: [0, 1] names: ["a", ""] verdict: VERDICT_LOST
      diagnosis: "lost funnel"}})");
  EXPECT_THAT(Conclusion(response), HasSubstr("at least 6.3% of the mass"));
  EXPECT_THAT(
      Conclusion(response),
      EndsWith("a, [1] differs (lost funnel). That counts in the verdict "
               "only in a joint audit (--joint)."));
  EXPECT_THAT(Table(response), HasSubstr("1000 rows, 700 are distinct"));
  response.set_verdict(v1::VERDICT_LOST);
  response.mutable_dependence()->set_counted(true);
  EXPECT_THAT(Conclusion(response),
              StartsWith("The approximation lost mass in a joint region."));
}

TEST(AuditReport, NamesStayText) {
  EXPECT_THAT(Csv(AuditOf("w[0,1]")), HasSubstr(R"(3,"w[0,1]",lost)"));
  EXPECT_THAT(Csv(AuditOf(R"(=A("x"))")),
              HasSubstr(R"csv(3,"'=A(""x"")",)csv"));
  const std::string table = Table(AuditOf("a\x1b[2J\nb"));
  EXPECT_THAT(table, HasSubstr(R"(a\x1b[2J\nb)"));
  EXPECT_THAT(table, testing::Not(HasSubstr("\x1b")));
  EXPECT_EQ(Aligned({{"\u03c4"}, {"mu"}}), " \u03c4\nmu\n");
}

}  // namespace
}  // namespace localmass::report
