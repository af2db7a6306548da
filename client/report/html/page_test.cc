#include "client/report/html/page.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "client/report/html/plots.h"

namespace localmass::report::html {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

size_t Count(const std::string& page, const std::string& part) {
  return std::vector<std::string>(absl::StrSplit(page, part)).size() - 1;
}

TEST(PageTest, EscapesEveryText) {
  const std::string page = Page({"<i>\"&\x1b", "<i>", "<i>"},
                                Parsed<v1::AuditCoordinatesResponse>(R"(
        verdict: VERDICT_LOST method: "<i>" target_only: "<i>"
        findings { name: "<i>" verdict: VERDICT_LOST }
        variables { name: "<i>" lost: 1 }
        warnings { code: "<i>" message: "<i>" })"));
  EXPECT_THAT(page, Not(HasSubstr("<i>")));
  EXPECT_THAT(page, HasSubstr("<dd>&lt;i&gt;&quot;&amp;\uFFFD</dd>"));
  EXPECT_THAT(page, HasSubstr("<code>&lt;i&gt;</code>: &lt;i&gt;"));
}

TEST(PageTest, PlotsABoundOrAHugeBayesFactorWithoutADot) {
  const std::string page =
      Page({"the prior", "<i>"}, Parsed<v1::ComputeBayesFactorsResponse>(R"(
      factors { name: "<i>" log_bayes_factor: 1 log_lower: 0.5 log_upper: 2 }
      factors { log_bayes_factor: 5000 log_lower: 5000 log_upper: 5000 }
      factors { log_bayes_factor: -inf log_lower: -inf log_upper: -inf }
      factors { log_lower: 3 log_upper: inf reason: "<i>" }
      factors { log_lower: -inf log_upper: inf })"));
  EXPECT_EQ(Count(page, "class=\"dot\""), 2);  // One is the legend's.
  EXPECT_THAT(page, HasSubstr("<dt>Prior</dt><dd>the prior</dd>"));
  EXPECT_THAT(page, HasSubstr(">2.97e+2171</td>"));
  EXPECT_THAT(page, Not(HasSubstr("<i>")));
  EXPECT_THAT(page, Not(HasSubstr("nan")));
}

TEST(PageTest, PlotsNoUndeterminedMass) {
  const std::string page = Page({}, Parsed<v1::ComputeBallMassResponse>(R"(
      masses { radius: 4 }
      masses { radius: 1 log_mass: -1 log_mass_lower: -2 undetermined: true })"));
  EXPECT_EQ(Count(page, "class=\"dot\""), 2);  // One is the legend's.
  EXPECT_THAT(page, HasSubstr(">undetermined</td>"));
}

TEST(PageTest, JoinsPointsByRadiusAndNotAcrossZero) {
  const std::string page = Page({}, Parsed<v1::ComputeBallMassResponse>(R"(
      masses { radius: 4 }
      masses { radius: 1 log_mass: -inf log_mass_lower: -inf log_mass_upper: -inf }
      masses { radius: 2 log_mass: -1 log_mass_lower: -1 log_mass_upper: -1 })"));
  // The legend has a line and a dot too.
  EXPECT_EQ(Count(page, "class=\"curve\""), 2);
  EXPECT_EQ(Count(page, "class=\"dot\""), 4);
  EXPECT_EQ(Count(page, "class=\"break\""), 1);
}

TEST(PageTest, DrawsNoCoordinateFromAnAnswerThatIsEmptyOrNotANumber) {
  for (const std::string& page :
       {Page({}, v1::ComputeBallMassResponse()),
        Page({}, v1::AuditCoordinatesResponse()),
        Page({}, v1::ComputeReKlBoundsResponse()),
        Page({}, Parsed<v1::ComputeReKlBoundsResponse>(R"(
          balls { radius: -1 } balls { radius: 1 target { log_mass: nan } })"))}) {
    EXPECT_THAT(page, HasSubstr("</html>"));
    EXPECT_THAT(
        page, Not(testing::ContainsRegex("(points|cx|cy)=\"[^\"]*(nan|inf)")));
  }
}

TEST(PageTest, PutsTheSummaryFirstForANetwork) {
  const auto summary_is_first = [](const std::string& size) {
    const std::string page =
        Page({}, Parsed<v1::AuditCoordinatesResponse>(
                     "findings {} variables { kept: " + size + " }"));
    return page.find("Summary by variable") < page.find("Findings");
  };
  EXPECT_FALSE(summary_is_first("10"));
  EXPECT_TRUE(summary_is_first("1000"));
}

TEST(PageTest, ClaimsARankingOnlyWhereThereIsOne) {
  const auto response = Parsed<v1::AuditCoordinatesResponse>("findings {}");
  EXPECT_THAT(Page({}, response), HasSubstr("strongest"));
  EXPECT_THAT(Page({}, response, /*ranked=*/false),
              Not(HasSubstr("strongest")));
}

TEST(PlotsTest, GivesADivergenceItsErrorAndDrawsNoCertainty) {
  const auto plots = ComparisonPlots(Parsed<v1::ComputeReKlBoundsResponse>(R"(
      balls {
        radius: 1 target { draws_inside: 0 }
        approximation_to_target { log_normalized: -3 relative_error: 0.5 }
        target_to_approximation { log_normalized: inf from_cells: true }
      })"));
  EXPECT_EQ(plots[1].curves.size(), 1) << "the bound ignores sampling error";
  const Reading forward = plots[2].curves[0].points[0].reading;
  EXPECT_DOUBLE_EQ(forward.lower, -3 + std::log(0.5));
  EXPECT_DOUBLE_EQ(forward.upper, -3 + std::log(1.5));
  EXPECT_FALSE(plots[2].curves[1].points[0].reading.IsKnown());
}

TEST(PlotsTest, DrawsTheExponentThroughTheSmallestFirmMass) {
  const CurvePlot masses = MassPlot(Parsed<v1::ComputeBallMassResponse>(R"(
      masses { radius: 4 }
      masses { radius: 2 log_mass: -2 log_mass_lower: -2.1 log_mass_upper: -1.9 }
      masses { radius: 1 log_mass: -8 log_mass_lower: -11 log_mass_upper: -6 })"));
  auto index = Parsed<v1::EstimateMassIndexResponse>(
      "regime: REGIME_POWER_LAW exponent { value: 3 }");
  const Guide guide = WithExponent(masses, index).guide.value_or(Guide());
  EXPECT_EQ(guide.slope, 3);
  EXPECT_EQ(guide.log_radius, std::log(2));
  EXPECT_EQ(guide.log_value, -2);

  index.set_regime(v1::EstimateMassIndexResponse::REGIME_UNDETERMINED);
  EXPECT_FALSE(WithExponent(masses, index).guide.has_value());
}

TEST(CoefficientPage, DrawsBothCurvesAndKeepsTheLossAsText) {
  const std::string page =
      Page({.measure = "<b>"},
           Coefficient(Parsed<v1::EstimateMassIndexRequest>(
                           "loss {formula {text: '<b>' parameters: '<b>'}}"),
                       Parsed<v1::EstimateMassIndexResponse>(R"(
          derivation: "<b>" exponent_upper_bound: 2
          tempering {levels {excess: 1} levels {excess: 0.1 log_mass {value: -inf lower: -inf}}})")));
  EXPECT_THAT(page, HasSubstr("Plot of effective lambda"));
  EXPECT_THAT(page, HasSubstr("Log-log plot of mass"));
  EXPECT_THAT(page, HasSubstr("upper bound 2"));
  EXPECT_THAT(page, HasSubstr("&lt;b&gt; = 0"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
}

}  // namespace
}  // namespace localmass::report::html
