#include "client/io/model/model.h"

#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kTrial[] =
    "dose,arm,cured\n"
    "0.5,placebo,no\n"
    "1.5,Drug,yes\n"
    "2.5,None,no\n"
    "3.5,Drug,no\n";

TableModelOptions Logistic(const std::string& response = "cured") {
  return {.response = response, .family = RegressionFamily::kLogistic};
}

TableModelOptions Gaussian() {
  return {.response = "y", .family = RegressionFamily::kGaussian};
}

absl::StatusOr<TableModel> Make(const std::string& text,
                                const TableModelOptions& options) {
  return MakeModel({"a.csv", text}, std::nullopt, options);
}

TableModel Made(const std::string& text, const TableModelOptions& options) {
  const absl::StatusOr<TableModel> model = Make(text, options);
  EXPECT_EQ(model.status(), absl::OkStatus());
  return model.value_or(TableModel());
}

// Such as "intercept x | 1 0.5 1 2 | 0 1".
std::string Text(const TableModel& model) {
  if (model.request.model().factors().empty()) return "";
  const v1::Regression& regression =
      model.request.model().factors(0).regression();
  return absl::StrCat(absl::StrJoin(model.request.parameters(), " "), " | ",
                      absl::StrJoin(regression.design().values(), " "), " | ",
                      absl::StrJoin(regression.response(), " "));
}

TEST(Regression, CodesWordsAgainstTheFirstLevelInTheAlphabet) {
  const TableModel model = Made(kTrial, Logistic());
  EXPECT_EQ(Text(model),
            "intercept dose arm[None] arm[placebo] | "
            "1 0.5 0 1 1 1.5 0 0 1 2.5 1 0 1 3.5 0 0 | 0 1 0 0");
  EXPECT_THAT(model.description,
              Contains(ElementsAre("Categories",
                                   "cured is 1 for yes and 0 for no; arm has "
                                   "the reference level Drug")));
}

TEST(Regression, WithoutAnInterceptTheFirstCategoryKeepsEveryLevel) {
  TableModelOptions options = Logistic("y");
  options.intercept = false;
  EXPECT_EQ(Text(Made("a,b,y\nu,p,1\nv,q,0\nu,q,1\n", options)),
            "a[u] a[v] b[q] | 1 0 0 0 1 1 1 0 1 | 1 0 1");
}

TEST(Regression, TakesPredictorsInTheirOrderAndIgnoresOtherColumns) {
  TableModelOptions options = Logistic("y");
  options.predictors = {"b, a"};
  EXPECT_EQ(Text(Made("a,junk,b,y\n1,,2,0\n3,5%,4,1\n", options)),
            "intercept b a | 1 2 1 1 4 3 | 0 1");
}

TEST(Regression, TakesANameThatHoldsAComma) {
  TableModelOptions options = Logistic("y");
  options.predictors = {"mass, kg", "a"};
  EXPECT_THAT(Made("a,\"mass, kg\",y\n1,2,0\n", options).request.parameters(),
              ElementsAre("intercept", "mass, kg", "a"));
}

TEST(Regression, CodesNumbersOnRequestInTheirOrder) {
  TableModelOptions options = Logistic("y");
  options.categorical = {"y", "g"};
  EXPECT_EQ(Text(Made("g,y\n10,1\n9,2\n10+,2\n", options)),
            "intercept g[10] g[10+] | 1 1 0 1 0 0 1 0 1 | 0 1 1");
}

TEST(Regression, ReadsASpreadsheetsTable) {
  EXPECT_EQ(Text(Made("\uFEFFMy trial\r\n\r\n;x;g;y\r\n1;0,5;\"a;b\";TRUE\r\n"
                      "2;1,250; c ;FALSE\r\n",
                      Logistic("y"))),
            "intercept x g[c] | 1 0.5 0 1 1.25 1 | 1 0");
}

TEST(Regression, LeavesOutColumnsThatOnlyLabelTheRows) {
  std::string labelled = "id,name,x,y\n";
  std::string pair = "x,y\n";
  for (int i = 1; i <= 10; ++i) {
    absl::StrAppend(&labelled, i, ",p", i, ",", i * i, ",", i % 2, "\n");
    absl::StrAppend(&pair, i, ",", i % 2, "\n");
  }
  const TableModel model = Made(labelled, Logistic("y"));
  EXPECT_THAT(model.request.parameters(), ElementsAre("intercept", "x"));
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("id, which counts the rows"),
                                       HasSubstr("column name")));
  EXPECT_THAT(Made(pair, Logistic("y")).request.parameters(),
              ElementsAre("intercept", "x"));
}

TEST(Regression, LeavesOutRowNamesWithGapsButNoPredictorInSteps) {
  const auto parameters = [](const std::string& first) {
    std::string text = first + ",x,y\n";
    for (int i = 1; i <= 10; ++i)
      absl::StrAppend(&text, 2000 + i * i, ",", i % 3, ",", i % 2, "\n");
    return absl::StrJoin(Made(text, Logistic("y")).request.parameters(), " ");
  };
  for (const char* name : {"rownames", "X", "index", "ID"})
    EXPECT_EQ(parameters(name), "intercept x") << name;
  EXPECT_EQ(parameters("year"), "intercept year x");
}

TEST(Regression, TellsLevelsWithDigitsFromMeasurements) {
  const auto make = [](const std::string& a, const std::string& b) {
    return Make(
        absl::StrCat("g;y\n", a, ";0\n", b, ";1\n", a, ";1\n", b, ";0\n"),
        Logistic("y"));
  };
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [a, b] : Pairs{{"1st", "2nd"},
                                  {"25-34", "35-44"},
                                  {"1-2l", "<1l"},
                                  {"18 to 64", "65+"},
                                  {"10mg", "5mg"},
                                  {"(0,5]", "(5,9]"},
                                  {"3rd", "Crew"},
                                  {"2WD", "4WD"}}) {
    const auto model = make(a, b);
    ASSERT_EQ(model.status(), absl::OkStatus());
    EXPECT_THAT(model->request.parameters(),
                ElementsAre("intercept", "g[" + b + "]"));
  }
  for (const auto& [a, b] : Pairs{{"12%", "15%"},
                                  {"$5", "$7"},
                                  {"<5", "7"},
                                  {"2020-01-02", "2020-01-03"},
                                  {"1 200", "1 100"},
                                  {"10:30", "11:00"}}) {
    EXPECT_THAT(make(a, b), IsRefused("--categorical")) << a;
  }
  EXPECT_THAT(Make("g,y\n1.5 kg,0\n2 kg,1\n3 kg,1\n", Logistic("y")),
              IsRefused("--categorical"));
}

TEST(Regression, PointsOutALevelThatMayBeMisspeltAndARowInAComment) {
  EXPECT_THAT(
      Made("g,y\nZürich,0\nZürich,1\n# 1,0\nZürich.,1\n", Logistic("y")).notes,
      ElementsAre(HasSubstr("among the rows: 1."),
                  HasSubstr("perhaps misspelt: \"Zürich.\".")));
}

TEST(Regression, DropsIncompleteRowsAndTheirLevelsOnlyOnRequest) {
  const std::string text = "x,g,y\n1,b,0\nNA,a,1\n3,c,1\n4,,0\n5,c\n";
  TableModelOptions options = Logistic("y");
  EXPECT_THAT(Make(text, options),
              IsRefused("a.csv: line 3, column x: the value is missing"));
  options.drop_missing = true;
  const TableModel model = Made(text, options);
  EXPECT_EQ(Text(model), "intercept x g[c] | 1 1 0 1 3 1 | 0 1");
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("Left out 3 of 5 rows")));
}

TEST(Regression, DoesNotTakeARowWithoutItsNumbersForTheHeader) {
  TableModelOptions options = Logistic("y");
  options.drop_missing = true;
  EXPECT_EQ(Text(Made("y,Na\nyes,NA\nno,\nno,2\nyes,3\n", options)),
            "intercept Na | 1 2 1 3 | 0 1");
}

TEST(Regression, NamesWhatIsWrongWithTheTable) {
  for (const auto& [text, words] :
       std::vector<std::pair<std::string, std::string>>{
           {"", "no rows"},
           {"x,y\n", "no rows"},
           {"1,2,0\n3,4,1\n", "needs a header"},
           {"x,z\n1,0\n", "no column \"y\" among x, z"},
           {"x,x,y\n1,2,0\n", "more than one column is named \"x\""},
           {"x,y\n1,0\n2,2\n", "line 3, column y: \"2\" is neither 0 nor 1"},
           {"x,y\n1,a\n2,b\n3,c\n", "but has 3: a, b, c"},
           {"x,y\n1,yes\n2,Yes\n3,no\n", "differ only in case"},
           {"x,y\n1,0\n?,1\n", "line 3, column x: \"?\" is not a number"},
           {"x,y\n?,0\n1,1\n", "line 2, column x: \"?\" is not a number"},
           {"x,y\n$5,0\n$7,1\n", "--categorical"},
           {"x,y\n1,0\ninf,1\n", "line 3, column x: \"inf\" is not finite"},
           {"x;y\n1,234;0\n2,345;1\n", "decimals or thousands"},
           {"x,y\n,0\n,1\n", "every row has a missing value"},
           {",x,y\n1,5,0\n2,6,1\nTotal,11,1\n", "labelled \"Total\""},
           {"who,x,y\nA,5,0\nB,6,1\nTOTAL,11,1\n", "labelled \"TOTAL\""},
           {"intercept,y\n1,0\n", "--no-intercept"},
           {"g,y\n\xe9,0\nb,1\n", "not UTF-8"},
       }) {
    EXPECT_THAT(Make(text, Logistic("y")), IsRefused(words)) << text;
  }
  EXPECT_THAT(
      Make("y\n1.5\n", {.response = "y", .family = RegressionFamily::kPoisson}),
      IsRefused("\"1.5\" is not a count"));
  EXPECT_THAT(Make("x,y\n1,a\n2,b\n", Gaussian()), IsRefused("logistic"));
  TableModelOptions options = Logistic();
  options.predictors = {"cured"};
  EXPECT_THAT(Make(kTrial, options), IsRefused("which is the response"));
}

TEST(NoiseScale, IsTheResidualsWhateverTheUnitsAndTheRank) {
  // The line is 0.5 + x, which leaves residuals of 0.5 and 2 degrees of
  // freedom.
  for (const char* text :
       {"x,y\n0,0\n0,1\n2,2\n2,3\n", "x,y\n0,0\n0,1\n2e-30,2\n2e-30,3\n",
        "x,z,y\n0,0,0\n0,0,1\n2,4,2\n2,4,3\n"}) {
    const auto model = MakeModel({"a", text}, {{"b", text}}, Gaussian());
    ASSERT_EQ(model.status(), absl::OkStatus());
    for (const v1::Factor& factor :
         {model->request.model().factors(0), model->request.held_out()}) {
      EXPECT_NEAR(factor.regression().noise_scale(), std::sqrt(0.5), 1e-14);
    }
  }
  EXPECT_THAT(Make("x,y\n1,3\n2,5\n3,7\n", Gaussian()),
              IsRefused("give --noise-scale"));
}

TEST(HeldOut, IsCodedAsTheDataWere) {
  const auto with = [](const std::string& text) {
    return MakeModel({"a.csv", kTrial}, {{"b.csv", text}}, Logistic());
  };
  const auto model = with("cured,arm,dose\nyes,placebo,7\n");
  ASSERT_EQ(model.status(), absl::OkStatus());
  EXPECT_THAT(model->request.held_out(),
              IsProto(R"(regression {family: FAMILY_LOGISTIC response: 1
                design {rows: 1 columns: 4 values: [1, 7, 0, 1]}})"));
  EXPECT_THAT(with("cured,arm,dose\nyes,sham,7\n"),
              IsRefused("b.csv: line 2, column arm: \"sham\" is not among"));
  EXPECT_THAT(with("cured,dose\nyes,7\n"), IsRefused("no column \"arm\""));
}

TEST(Prior, ByDefaultFollowsTheDatasUnits) {
  // x has mean 300 and spread 100; y has root mean square 5 and spread 3.
  TableModelOptions options = Gaussian();
  options.noise_scale = 1;
  const TableModel model = Made("x,y\n200,1\n400,7\n", options);
  EXPECT_THAT(model.request.model().prior(),
              IsProto("normal {loc: 0 scale: [100, 0.3]}"));
  EXPECT_THAT(
      model.description.back(),
      ElementsAre("Prior", HasSubstr("x ~ normal(0, 0.3) (the default")));
}

TEST(Prior, IsGivenForAllParametersOrByName) {
  const auto with = [](const std::vector<std::string>& priors) {
    return Make("y\n1\n", {.priors = priors, .formula = "a * s * y"});
  };
  EXPECT_THAT(with({"cauchy(0, 2)"})->request.model().prior(),
              IsProto("cauchy {loc: 0 scale: 2}"));
  EXPECT_THAT(with({"s = gamma(2, 1)"})->request.model().prior(),
              IsProto(R"(product {factors {normal {loc: 0 scale: 10}}
                                  factors {gamma {shape: 2 rate: 1}}})"));
  EXPECT_THAT(with({"a=atom()", "cauchy()"})->request.model().prior(),
              IsProto("product {factors {atom {}} factors {cauchy {}}}"));
  EXPECT_THAT(with({"normal(loc=0, scale=2)"})->request.model().prior(),
              IsProto("normal {loc: 0 scale: 2}"));
  const auto named = with({"s=half_cauchy(scale=2)"});
  EXPECT_THAT(named->request.model().prior().product().factors(1),
              IsProto("half_cauchy {scale: 2}"));
  EXPECT_THAT(named->default_scales, ElementsAre(10, 0));
  EXPECT_THAT(named->description.back(),
              ElementsAre("Prior", HasSubstr("(the default for a)")));
  EXPECT_THAT(with({"t=normal(scale=2)"}), IsRefused("none of the parameters"));
  EXPECT_THAT(with({"t=atom()"}), IsRefused("none of the parameters a, s"));
  EXPECT_THAT(with({"atom()", "cauchy()"}), IsRefused("same parameters"));
  EXPECT_THAT(with({"normal {} variables {name: 's'} variables {name: 'a'}"}),
              IsRefused("measure of s, a, but the parameters are a, s"));
}

TEST(Formula, TakesTheNamesThatNoColumnHasForParameters) {
  const std::string text = "body mass,unused,sex\n3,,m\n4,,f\n";
  TableModelOptions options = {
      .formula = "normal_lpdf (body_mass | b * sex + a, 1.e-1)"};
  EXPECT_THAT(Made(text, options).request.model().factors(),
              ElementsAre(IsProto(R"text(formula {
    log_likelihood: "normal_lpdf (body_mass | b * sex + a, 1.e-1)"
    parameters: ["b", "a"] columns: ["body_mass", "sex"]
    data {rows: 2 columns: 2 values: [3, 1, 4, 0]}})text")));
  options.parameters = {"a", "b"};
  EXPECT_THAT(Made(text, options).request.parameters(), ElementsAre("a", "b"));
  options.parameters = {"a"};
  EXPECT_THAT(Make(text, options), IsRefused("b is neither in --parameters"));
}

TEST(Formula, NamesWhatIsWrongWithIt) {
  EXPECT_THAT(Make(kTrial, {.formula = "cured ~ dose"}), IsRefused("--family"));
  EXPECT_THAT(Make(kTrial, {.formula = "-a^2"}), IsRefused("none of the"));
  EXPECT_THAT(Make(kTrial, {.formula = "dose"}), IsRefused("--parameters"));
  EXPECT_THAT(Make(kTrial, {.formula = "a * arm"}), IsRefused("two levels"));
  EXPECT_THAT(Make(kTrial, {.response = "cured", .formula = "a * dose"}),
              IsRefused("not among the formula's columns"));
  EXPECT_THAT(Make(kTrial, {.formula = "a * Dose * cured"}),
              IsRefused("Dose differs only in case from the column dose"));
  EXPECT_THAT(Made(kTrial, {.formula = "Dose * dose", .parameters = {"Dose"}})
                  .request.parameters(),
              ElementsAre("Dose"));
  EXPECT_THAT(Make("a.b,a b\n1,2\n", {.formula = "w * a_b"}),
              IsRefused("could be any of"));
}

}  // namespace
}  // namespace localmass::io
