#include "client/report/fit.h"

#include <gtest/gtest.h>

#include <cmath>

#include "client/report/report.h"
#include "client/testing/matchers.h"

namespace localmass::report {
namespace {

using ::localmass::client_testing::FromText;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

Fit MakeFit(const std::string& response,
            const std::string& request = "parameters: ['a', '=b']") {
  return {FromText<v1::AnalyzeModelRequest>(request),
          FromText<v1::AnalyzeModelResponse>(response),
          {{"Prior", "flat\x1b"}}};
}

constexpr char kRegular[] = R"(
  regular: true observations: 100 held_out_observations: 10
  maximum_likelihood: [1, 2] maximum_a_posteriori: [0.9, 1.9]
  posterior_mean: [0.75, 1.75] posterior_mean_error: [0.25, 0.5]
  posterior_standard_deviation: [3, 4]
  marginals {lower {value: -5 lower: -5.1 upper: -4.9} median {value: 0.5}
             upper {value: 7 lower: 7 upper: 7}
             probability_positive {value: 0.6 lower: 0.598 upper: 0.602}}
  marginals {probability_positive {value: 0.9999 lower: 0.9985 upper: 1}}
  laplace {covariance {rows: 2 columns: 2 values: [4, 1, 1, 9]}}
  hessian {rows: 2 columns: 2 values: [2, 1, 1, 1]}
  score_covariance {rows: 2 columns: 2 values: [3, 0, 0, 1]}
  trace_ratio: 5 trace_ratio_standard_error: 0.5
  free_energy {value: 61 lower: 60.99 upper: 61.01} laplace_free_energy: 62
  free_energy_expansion {fit: 50 dimension: 3 curvature: 0 prior: 7 total: 60}
  losses {cross_validation {value: 0.5 lower: 0.499 upper: 0.501}
          generalization {value: 0.7 lower: 0.7 upper: 0.7}}
  asymptotic_losses {cross_validation {value: 0.6 lower: 0.6 upper: 0.6}}
  posterior_mean_losses {training {value: 0.45}}
  laplace_hellinger_squared {value: 0.01 lower: 0 upper: 0.02})";

TEST(FitReport, DerivesBothStandardErrors) {
  // J^-1 is [1, -1; -1, 2], and the sandwich has the diagonal 4, 7.
  const Fit fit = MakeFit(kRegular);
  const auto near = [](double variance) {
    return DoubleNear(std::sqrt(variance / 100), 1e-15);
  };
  EXPECT_THAT(fit.standard_error, ElementsAre(near(1), near(2)));
  EXPECT_THAT(fit.sandwich_error, ElementsAre(near(4), near(7)));
  EXPECT_THAT(fit.laplace_deviation, ElementsAre(2, 3));
}

TEST(FitReport, LeadsWithCredibleIntervalsAndEndsWithJAndI) {
  const std::vector<Section> sections = Sections(MakeFit(kRegular));
  EXPECT_THAT(sections.front().rows[0],
              ElementsAre("parameter", "mean", "sd", "2.5%", "median", "97.5%",
                          "P(> 0)"));
  EXPECT_THAT(
      sections.front().rows[1],
      ElementsAre("a", "0.75", "3.00", "-5.00", "0.50", "7.00", "0.600"));
  EXPECT_EQ(sections[1].title, "Losses of the posterior");
  EXPECT_THAT(sections.back().rows[0], ElementsAre("parameter", "J", "I"));
  EXPECT_THAT(
      Table(MakeFit(kRegular)),
      ContainsRegex("computing error +mean +2.5% [^\n]*\n +a +0.2 +0.1 "));
}

TEST(FitReport, ShowsCertaintyOnlyWhereThereIsNoError) {
  const auto cell = [](const std::string& probability) {
    const Fit fit =
        MakeFit("marginals {probability_positive {" + probability + "}}", "");
    return Sections(fit).at(0).rows.at(1).back();
  };
  EXPECT_EQ(cell("value: 1 lower: 1 upper: 1"), "1");
  EXPECT_EQ(cell("value: 0 lower: 0 upper: 0"), "0");
  EXPECT_EQ(cell("value: 1 lower: 0.9999999 upper: 1"), "> 0.999");
  EXPECT_EQ(cell("value: 0.9999 lower: 0.9975 upper: 1"), "> 0.997");
  EXPECT_EQ(cell("value: 0 lower: 0 upper: 1e-300"), "< 0.001");
  EXPECT_EQ(cell("value: 1e-4 lower: 0 upper: 0.0032"), "< 0.004");
}

TEST(FitReport, PointsOutARoughIntervalAndShowsNoDigitsOfNoise) {
  const Fit fit = MakeFit(R"(marginals {
      lower {value: -4 lower: -4 upper: -4}
      median {value: -1e-4 lower: -0.01 upper: 0.01}
      upper {value: 4 lower: 4 upper: 4}} marginals {
      lower {value: 1.2e-4 lower: 1.2e-4 upper: 1.2e-4}
      upper {value: 8 lower: 7 upper: 10}})");
  EXPECT_THAT(Table(fit), AllOf(ContainsRegex("a +-4.00 +0.00 +4.00"),
                                ContainsRegex("=b +0.00012 +0 +8.00"),
                                HasSubstr("For =b, an end's computing error")));
}

TEST(FitReport, LabelsTheIntervalsOfALaplaceApproximation) {
  const Fit fit = MakeFit(R"(maximum_a_posteriori: [2, 3000]
      laplace {covariance {rows: 2 columns: 2 values: [4, 1, 1, 9]}})");
  EXPECT_THAT(
      Sections(fit).at(0).rows,
      ElementsAre(ElementsAre("parameter", "MAP", "Laplace sd", "Laplace 2.5%",
                              "Laplace 97.5%", "Laplace P(> 0)"),
                  ElementsAre("a", "2.00", "2.00", "-1.92", "5.92", "0.841"),
                  ElementsAre("=b", "3000.00", "3.00", "2994.12", "3005.88",
                              "> 0.999")));
  EXPECT_THAT(Table(fit), HasSubstr("The posterior was not integrated."));
}

TEST(FitReport, PutsEachElpdOnItsOwnRows) {
  EXPECT_THAT(
      Table(MakeFit(kRegular)),
      AllOf(StartsWith("Prior: flat\\x1b\n"),
            ContainsRegex(
                "cross-validation +0.5 +0.001 +0.6 +-50.000 +-60.000\n"),
            ContainsRegex("held out +0.7 +0 +- +-7.000 +-\n"),
            ContainsRegex(" expansion +60.000"),
            ContainsRegex("plug-in loss +posterior mean\n +training +0.45\n\n"),
            HasSubstr("off by up to 0.2.")));
}

TEST(FitReport, LeavesTheVerdictOnTheTraceToTheService) {
  EXPECT_THAT(Conclusion(MakeFit(kRegular)),
              HasSubstr("The model is regular, and tr(I J^-1) is 5 (standard "
                        "error 0.5) where a correct model has about 2."));
  EXPECT_THAT(Conclusion(MakeFit(std::string(kRegular) +
                                 " warnings {code: 'MISSPECIFIED'}")),
              HasSubstr("The model is regular but looks misspecified"));
}

TEST(FitReport, NamesEachCauseAndLeavesOutWhatIsAbsent) {
  const Fit fit =
      MakeFit(R"(regular: false observations: 4 posterior_mean: [1, 2]
    warnings {code: "SEPARATION"} warnings {code: "COLLINEAR_COLUMNS"})",
              "");
  EXPECT_THAT(fit.parameters, ElementsAre("w[0]", "w[1]"));
  EXPECT_THAT(Conclusion(fit),
              StartsWith("The model is not regular: its columns are collinear, "
                         "and the predictors separate the responses."));
  ASSERT_EQ(Sections(fit).size(), 1);
  EXPECT_THAT(Sections(fit)[0].rows[0], ElementsAre("parameter", "mean"));
  EXPECT_THAT(Conclusion(MakeFit("observations: 4")),
              HasSubstr("undetermined"));
}

TEST(FitReport, CsvHasARowForEachNumberThatExists) {
  EXPECT_THAT(
      Csv(MakeFit(kRegular)),
      AllOf(StartsWith("quantity,parameter,value,lower,upper\n"),
            HasSubstr("\nposterior_mean,'=b,1.75,1.25,2.25\n"),
            HasSubstr("\nmarginals.lower,a,-5,-5.1,-4.9\n"),
            HasSubstr("\nmarginals.probability_positive,'=b,0.9999,0.9985,1\n"),
            HasSubstr("\nregular,,1,,\n"), HasSubstr("\nobservations,,100,,\n"),
            HasSubstr("\nlosses.cross_validation,,0.5,0.499,0.501\n"),
            HasSubstr("\nfree_energy_expansion.curvature,,0,,\n"),
            Not(HasSubstr("waic")), Not(HasSubstr("rows"))));
}

TEST(FitReport, SetsTheTemperedCriteriaBesideHalfTheDimension) {
  const Fit fit = MakeFit(R"(regular: false observations: 1000 tempered {
      wbic {value: 1234.5 lower: 1234.3 upper: 1234.7}
      effective_learning_coefficient {value: 0.7 lower: 0.65 upper: 0.75}
      singular_fluctuation {value: 0.6 lower: 0.58 upper: 0.62}})");
  EXPECT_THAT(Table(fit),
              AllOf(ContainsRegex("WBIC +1234.500 +0.2 +-\n"),
                    ContainsRegex("effective lambda +0.7 +0.05 +1\n"),
                    ContainsRegex("singular fluctuation +0.6 +0.02 +1\n")));
  EXPECT_THAT(
      Conclusion(fit),
      HasSubstr("At n = 1,000, the effective learning coefficient is 0.7"));
  EXPECT_THAT(Csv(fit),
              AllOf(HasSubstr("tempered.wbic,,1234.5,1234.3,1234.7\n"),
                    HasSubstr("half_dimension,,1,,\n")));
}

TEST(FitReport, KeepsUnconstrainedDeviationsFromTheParameters) {
  const Fit fit =
      MakeFit(R"(maximum_a_posteriori: [1, 2] laplace_is_unconstrained: true
      laplace {covariance {rows: 2 columns: 2 values: [4, 1, 1, 9]}}
      free_energy {value: 61 lower: 60.99 upper: 61.01})",
              "model {prior {log_density {dimension: 2} variables {name: 's' "
              "shape: 2}}}");
  EXPECT_THAT(fit.parameters, ElementsAre("s[0]", "s[1]"));
  EXPECT_THAT(Table(fit), Not(HasSubstr("Laplace sd")));
  EXPECT_THAT(Csv(fit), Not(HasSubstr("laplace_standard_deviation")));
  EXPECT_THAT(
      Conclusion(fit),
      StartsWith("The free energy is 61.000 (95% interval 60.990 to 61.010)"));
}

}  // namespace
}  // namespace localmass::report
