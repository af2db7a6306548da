#include "client/io/short_form.h"

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/io/measure_argument.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using Spellings = std::vector<std::pair<std::string, std::string>>;

TEST(ShortForm, NestsAndTakesNamesAndLists) {
  for (
      const auto& [text, meaning] : Spellings{
          {"normal(scale=2, LOC = -1)", "normal {loc: -1 scale: 2}"},
          {"normal([0, 1], 2)", "normal {loc: [0, 1] scale: 2}"},
          {"beta(2, beta=3)", "beta {alpha: 2 beta: 3}"},
          {"half_student_t(3, 2.5)", "half_student_t {dof: 3 scale: 2.5}"},
          {"hard_concrete(1, upper=2)", "hard_concrete {logit: 1 upper: 2}"},
          {"truncated(normal(0,1), 0, inf)",
           "truncated {measure {normal {loc: 0 scale: 1}} lower: 0 upper: "
           "inf}"},
          {"truncated(upper=0, measure=cauchy())",
           "truncated {measure {cauchy {}} upper: 0}"},
          {"spike_and_slab(0.3, normal(loc=0, scale=2))",
           "spike_and_slab {spike_weight: 0.3 slab {normal {loc: 0 scale: "
           "2}}}"},
          {"independent(measure=atom(1))", "independent {atom {location: 1}}"},
          {"product(atom(), cauchy())",
           "product {factors {atom {}} factors {cauchy {}}}"},
          {"truncated(atom {} variables {name: 'a\\'),'}, 0)",
           R"(truncated {measure {atom {} variables {name: "a'),"}} lower: 0})"},
      }) {
    const absl::StatusOr<v1::Measure> measure = ParseMeasure(text);
    ASSERT_EQ(measure.status(), absl::OkStatus()) << text;
    EXPECT_THAT(*measure, IsProto(meaning)) << text;
  }
}

TEST(ShortForm, TakesAMixturesWeightsAsAListOrBesideItsComponents) {
  for (const char* text :
       {"mixture([1, 9], atom(), cauchy())",
        "mixture([1, 9], [atom(), cauchy {}])",
        "mixture(1, atom(), 9, cauchy())",
        "mixture(atom {}, cauchy(), weights=[1, 9])",
        "mixture(weights=[1, 9], atom(), cauchy())",
        "mixture(components=[atom(), cauchy()], weights=[1, 9])"}) {
    const absl::StatusOr<v1::Measure> measure = ParseMeasure(text);
    ASSERT_EQ(measure.status(), absl::OkStatus()) << text;
    EXPECT_THAT(*measure, IsProto("mixture {weights: [1, 9] components {atom "
                                  "{}} components {cauchy {}}}"))
        << text;
  }
}

TEST(ShortForm, LeavesParenthesesInProtobufTextAlone) {
  const std::string text = "# normal(0, 1)\natom {} variables {name: 'f(x)'}";
  EXPECT_THAT(*ParseMeasure(text), IsProto(text));
}

TEST(ShortForm, NamesThePlaceAndTheCause) {
  for (const auto& [text, words] : Spellings{
           {"truncated(nromal(), 0)",
            ("character 11: \"nromal\" is not a family; did you mean "
             "normal(loc, scale)?")},
           {"HalfCauchy(1)", "did you mean half_cauchy(scale)?"},
           {"inv_gamma(1, 1)", "did you mean inverse_gamma(shape, scale)?"},
           {"log-normal()", "did you mean log_normal("},
           {"gaussian(0, 1)", "or use normal(loc, scale)"},
           {"exponential(scale=2)",
            "character 13: exponential(rate) has no parameter \"scale\""},
           {"normal(1, loc=2)", "character 11: loc is given twice"},
           {"normal(loc=1, loc=2)", "loc is given twice"},
           {"mixture(weights=1, 2, atom())", "weights is given twice"},
           {"normal(scale=2, 1)", "without a name follows one with a name"},
           {"half_normal(0, 1)",
            "character 16: the values are too many for half_normal(scale)"},
           {"normal(, 2)", "character 8: a value is missing"},
           {"normal(0, 1,)", "a value is missing"},
           {"normal([], 2)", "the loc of normal(loc, scale) lacks a number"},
           {"normal([0, 1)", "a ] is missing"},
           {"normal(nan)", "\"nan\" is not a number"},
           {"normal(0, cauchy())", "must be a number, not a measure"},
           {"radial(0, [1, 2])", "cannot be a list"},
           {"truncated(0, 1)", "must be written out"},
           {"truncated(normal, 0)", "write it as normal(loc, scale)"},
           {"normal", "write it as normal(loc, scale)"},
           {"independent(normal()", "at the end: a comma or a closing"},
           {"independent(normal {sd: 1})", "in the protobuf text, line 1"},
           {"normal() * 2", "\"* 2\" follows the end of the measure"},
       }) {
    EXPECT_THAT(ParseMeasure(text), IsRefused(words)) << text;
  }
}

TEST(ShortForm, LimitsItsDepth) {
  std::string text = "atom()";
  for (int depth = 2; depth <= 32; ++depth)
    text = absl::StrCat("pooled(", text, ")");
  EXPECT_EQ(ParseMeasure(text).status(), absl::OkStatus());
  EXPECT_THAT(ParseMeasure("pooled(" + text + ")"),
              IsRefused("nested more than 32 deep"));
}

TEST(ShortForm, ListsTheFamiliesOfTheSchema) {
  EXPECT_THAT(ShortFormSignatures(),
              testing::IsSupersetOf({"log_uniform(lower, upper)",
                                     "independent(measure)",
                                     "truncated(measure, lower, upper)",
                                     "mixture(weights, components...)"}));
}

}  // namespace
}  // namespace localmass::io
