#include "client/io/measure_argument.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "client/io/numbers.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using ::testing::ElementsAre;

absl::StatusOr<v1::Measure> FromFile(const std::string& name,
                                     const std::string& bytes) {
  const std::string path = testing::TempDir() + std::to_string(getpid()) + name;
  std::ofstream(path) << bytes;
  absl::StatusOr<v1::Measure> measure = ReadMeasure(path);
  std::remove(path.c_str());
  return measure;
}

std::string Repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(ReadMeasure, TakesParametersInTheSchemasOrder) {
  EXPECT_THAT(*ReadMeasure(" Normal ( -1, +2e0 ) "),
              IsProto("normal {loc: -1 scale: 2}"));
  EXPECT_THAT(*ReadMeasure("horseshoe()"), IsProto("horseshoe {}"));
  EXPECT_THAT(*ReadMeasure("student_t(3)"), IsProto("student_t {dof: 3}"));
  EXPECT_THAT(
      *ReadMeasure("radial(0, 2, -1, 4)"),
      IsProto("radial {center: 0 exponent: 2 log_exponent: -1 max_radius: 4}"));
}

TEST(ReadMeasure, TakesProtobufTextAndFiles) {
  const std::string text =
      "spike_and_slab {spike_weight: 0.5 slab {normal {}}}";
  EXPECT_THAT(*ReadMeasure(text), IsProto(text));
  EXPECT_THAT(*FromFile("a (1).txtpb", "\xEF\xBB\xBF# A prior.\r\n" + text),
              IsProto(text));
  EXPECT_THAT(
      *FromFile(
          "a.JSON",
          "\xEF\xBB\xBF"
          R"({"spike_and_slab": {"spikeWeight": [0.5], "slab": {"normal": {}}}})"),
      IsProto(text));
}

TEST(ReadMeasure, EndsACommentAtAnyKindOfLineEnd) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    EXPECT_THAT(*FromFile("a.txtpb", absl::StrCat("normal {}  # A prior.", end,
                                                  "dimension: 3")),
                IsProto("normal {} dimension: 3"));
  }
}

TEST(ReadMeasure, NamesWhatIsWrong) {
  EXPECT_THAT(ReadMeasure("gauss(0, 1)"),
              IsRefused("not one of normal, laplace"));
  EXPECT_THAT(ReadMeasure("posterior(1)"), IsRefused("protobuf text"));
  EXPECT_THAT(ReadMeasure("dimension(1)"), IsRefused("not one of"));
  EXPECT_THAT(ReadMeasure("normal(0, 1, 2)"),
              IsRefused("too many for normal(loc, scale)"));
  EXPECT_THAT(ReadMeasure("normal(0 1)"), IsRefused("\"0 1\" is not a number"));
  EXPECT_THAT(ReadMeasure("normal(0, 1"), IsRefused("write it as"));
  EXPECT_THAT(ReadMeasure("normal {sd: 1}"), IsRefused("line 1, column"));
  EXPECT_THAT(ReadMeasure("draws.csv"), IsRefused(".json or .txtpb"));
  EXPECT_THAT(ReadMeasure("absent.json"),
              IsRefused("absent.json: No such file"));
}

TEST(ReadMeasure, RefusesJsonThatProtobufWouldMisread) {
  EXPECT_THAT(FromFile("a.json", R"({"normal": {"loc": [1, null, 2]}})"),
              IsRefused("normal.loc[1] is null"));
  EXPECT_THAT(FromFile("a.json", R"({"normal": {"loc": [1], "loc": [2]}})"),
              IsRefused("normal.loc is given twice"));
  EXPECT_THAT(FromFile("a.json", R"({"logNormal": {}, "log_normal": {}})"),
              IsRefused("given twice"));
  EXPECT_THAT(FromFile("a.json", R"({"normal": {"loc": [[1], [2]]}})"),
              IsRefused("flat list"));
  EXPECT_THAT(FromFile("a.json", R"({"normal": {"sd": [1]}})"),
              IsRefused("sd"));
  EXPECT_THAT(FromFile("a.json", "{\n\"normal\": }"), IsRefused("line 2"));
}

TEST(ReadMeasure, SurvivesDeepNesting) {
  EXPECT_THAT(ReadMeasure(Repeated("mixture {components {", 100'000)),
              IsRefused("deep"));
  EXPECT_THAT(
      FromFile("a.json", Repeated(R"({"mixture": {"components": [)", 100'000)),
      IsRefused("deep"));
}

TEST(ParseRadii, TakesListsAndRanges) {
  EXPECT_THAT(*ParseRadii("0.1, 1e-300,inf"),
              ElementsAre(0.1, 1e-300, INFINITY));
  EXPECT_THAT(*ParseRadii("1e-2:1:3"), ElementsAre(0.01, 0.1, 1));
  for (const char* bad : {"", "1,", "+-1", "0x10", "1:2", "0:1:5", "1:inf:5",
                          "1:2:1", "1:2:2.5", "1:2:2000000000", "1e-999"}) {
    EXPECT_THAT(ParseRadii(bad), IsRefused("")) << bad;
  }
}

}  // namespace
}  // namespace localmass::io
