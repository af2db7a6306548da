#include <cmath>
#include <map>
#include <numeric>

#include "client/io/draws/read.h"
#include "client/io/draws/testing.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Network : public FolderTest {
 protected:
  struct Stored {
    std::string type;
    std::string shape;
    std::string data;
  };

  static Stored Floats(const std::string& shape,
                       const std::vector<float>& values) {
    return {"F32", shape, Bytes(values)};
  }

  std::string Save(const std::map<std::string, Stored>& tensors,
                   const std::string& file = "net.safetensors") const {
    std::string header = R"({"__metadata__": {"format": "pt"})";
    std::string data;
    for (const auto& [name, tensor] : tensors) {
      absl::StrAppend(&header, ",\"", name, R"(": {"dtype": ")", tensor.type,
                      R"(", "shape": )", tensor.shape, R"(, "data_offsets": [)",
                      data.size(), ",", data.size() + tensor.data.size(), "]}");
      data += tensor.data;
    }
    return Write(file, Safetensors(header + "}  ", data));
  }
};

TEST_F(Network, PairsTensorsOfAnyPrecision) {
  const std::string path = Save({
      {"fc.mu_bias", {"F16", "[2]", Bytes<uint16_t>({0x0001, 0xFBFF})}},
      {"fc.sd_bias", {"BF16", "[2]", Bytes<uint16_t>({0x3FC0, 0x3E80})}},
      {"fc.mu_weight", {"F32", "[1, 2]", Bytes<float>({-1, 2})}},
      {"fc.sd_weight", {"F64", "[1, 2]", Bytes<double>({3, 4})}},
      {"steps", {"I64", "[]", Bytes<int64_t>({9})}},
  });
  const std::string argument = path + "#loc=*.mu_*,scale=*.sd_*";
  const auto read = ReadDraws(argument);
  EXPECT_THAT(MeasureOf(read), IsProto(R"(
      normal {
        loc: [5.9604644775390625e-8, -65504, -1, 2]
        scale: [1.5, 0.25, 3, 4]
      }
      variables {name: "fc.bias" shape: 2}
      variables {name: "fc.weight" shape: [1, 2]})"));
  EXPECT_THAT(read->notes, ElementsAre(HasSubstr("after the #: steps.")));
  EXPECT_THAT(MeasureOf(ReadDraws(argument, {.select = "fc.weight[0,1]"})),
              IsProto("normal {loc: 2 scale: 4} "
                      "variables {name: 'fc.weight[0,1]'}"));
}

TEST_F(Network, PairsTensorsAcrossShards) {
  const Stored one = {"F32", "[1]", Bytes<float>({1})};
  const Stored two = {"F32", "[1]", Bytes<float>({2})};
  Save({{"a.mu", two}, {"steps", one}}, "n-01-of-03.safetensors");
  Save({{"a.sd", one}, {"steps", one}}, "n-02-of-03.safetensors");
  const std::string argument = Path("n-*.safetensors#loc=*.mu,scale=*.sd");
  const auto read = ReadDraws(argument);
  EXPECT_THAT(MeasureOf(read), IsProto("normal {loc: 2 scale: 1} "
                                       "variables {name: 'a' shape: 1}"));
  EXPECT_THAT(read->notes,
              testing::Contains(HasSubstr("only 2 of the network's 3")));
  Save({{"a.mu", one}}, "n-03-of-03.safetensors");
  EXPECT_THAT(ReadDraws(argument), IsRefused("not shards of one network"));
}

TEST_F(Network, AppliesOnlyTheTransformThatIsNamed) {
  const std::string path =
      Save({{"w.mu", {"F32", "[3]", Bytes<float>({0, 0, 0})}},
            {"w.rho", {"F32", "[3]", Bytes<float>({0, -100, 700})}}});
  const auto scales = [&](const std::string& scale) {
    return MeasureOf(ReadDraws(path + "#loc=*.mu, scale=" + scale))
        .normal()
        .scale();
  };
  EXPECT_THAT(
      scales("softplus(*.rho)"),
      ElementsAre(DoubleEq(std::log(2)), DoubleEq(std::exp(-100)), 700));
  EXPECT_THAT(scales("sqrt(exp(*.rho))"),
              ElementsAre(1, DoubleEq(std::exp(-50)), DoubleEq(std::exp(350))));
  for (const auto& [recipe, words] : std::map<std::string, std::string>{
           {"", "Its tensors: w.mu, w.rho"},
           {"#loc=*.mu", "one loc, one scale"},
           {"#loc=*.mu,scale=*.rho",
            "w[1] gets the scale -100, since w.rho is -100"},
           {"#loc=*.mu,scale=1,scale=2", "one loc, one scale"},
           {"#loc=*.mu,scale=soft(*.rho)",
            "(\"soft(*.rho)\"): \"soft\" is not a known"},
           {"#loc=*.mu,scale=exp(*.rho", "not closed"},
           {"#loc=*.mu,scale=2*exp(*.rho)", "spaces around the *"},
           {"#loc=*.mu,scale=exp(*.rho)*2", "spaces around the *"},
           {"#loc=*.mu,scale=exp(*.rho) *.mu", "spaces around the *"},
           {"#loc=*.mu,scale=1 / abs(*.rho)", "w[0] gets the scale inf"},
           {"#loc=*.mu,scale=1,spike=abs(*.rho)", "probability 100"},
           {"#loc=w.mu,scale=exp(*.rho)", "as many stars"},
           {"#loc=*.mu,scale=*rho", "w.mu has no partner"},
           {"#loc=w.m*,scale=*.mu", "w.mu matches both"},
           {"#loc=0,scale=1", "names no tensor"},
           {"#loc=*.m,scale=*.s", "no tensor matches"},
       }) {
    EXPECT_THAT(ReadDraws(path + recipe), IsRefused(words)) << recipe;
  }
}

TEST_F(Network, TakesFormulasAndLeavesOutWhatHasNoPartner) {
  const std::string path =
      Save({{"fc.weight", Floats("[3]", {-2, 0, 3})},
            {"fc.log_alpha", Floats("[3]", {0, 1, -2})},
            {"fc.mask", {"BOOL", "[3]", Bytes<uint8_t>({1, 1, 0})}},
            {"norm.weight", Floats("[1]", {1})}});
  const auto file = OpenDraws(
      path +
      "#loc=*.weight * *.mask,scale=abs(*.weight) * sqrt(exp(*.log_alpha))");
  ASSERT_EQ(file.status(), absl::OkStatus());
  EXPECT_THAT(file->notes, ElementsAre(HasSubstr("no partner: norm.weight.")));
  EXPECT_THAT(file->source->Take({{0, 2}}).value(),
              IsProto("normal_or_atom {loc: [-2, 0] scale: [2, 0]}"));
  const v1::LocationScale ends = file->source->Take({{2, 1}, {0, 1}})->normal();
  EXPECT_THAT(ends.loc(), ElementsAre(0, -2));
  EXPECT_THAT(ends.scale(), ElementsAre(DoubleEq(3 * std::exp(-1)), 2));
}

TEST_F(Network, AScaleNextToUnderflowIsAnAtom) {
  const std::string path = Save({{"w.mu", Floats("[2]", {1, 2})},
                                 {"w.rho", Floats("[2]", {-700, -800})}});
  const auto file = OpenDraws(path + "#loc=*.mu,scale=softplus(*.rho)");
  ASSERT_EQ(file.status(), absl::OkStatus());
  EXPECT_THAT(file->source->Take({{0, 2}}).value(),
              IsProto("normal_or_atom {loc: [1, 2] scale: [0, 0]}"));
}

TEST_F(Network, TellsOperatorsFromTheMarksInNames) {
  const std::string path = Save({{"net/fc-1/mu", Floats("[1]", {3})},
                                 {"net/fc-1/h 2", Floats("[1]", {4})},
                                 {"0.w", Floats("[1]", {5})},
                                 {"0.w_sd", Floats("[1]", {6})},
                                 {"1", Floats("[1]", {7})}});
  for (const auto& [recipe, values] : std::map<std::string, std::string>{
           {"#loc=net/*/mu,scale=sqrt(net/*/h 2)", "loc: 3 scale: 2"},
           {"#loc=-net/*-1/mu/2, scale=1/sqrt(net/*-1/h 2)",
            "loc: -1.5 scale: 0.5"},
           {"#scale=0.w_sd,loc=0.w", "loc: 5 scale: 6"},
           {"#loc=*,scale=fmax(*_sd, 8)^2-1e+1", "loc: 5 scale: 54"},
           {"#loc=1,scale=1 + 0.w * 2", "loc: 7 scale: 11"},
           {"#loc=0,scale=step(pi()) * *_sd", "loc: 0 scale: 6"},
       }) {
    EXPECT_THAT(MeasureOf(ReadDraws(path + recipe)).normal(), IsProto(values))
        << recipe;
  }
}

TEST_F(Network, StretchesATensorThatFitsInOneWay) {
  const std::string path =
      Save({{"a.mu_w", Floats("[2, 3]", {0, 0, 0, 0, 0, 0})},
            {"a.rows", Floats("[2]", {1, 2})},
            {"a.columns", Floats("[3]", {1, 2, 3})},
            {"a.flat", Floats("[6]", {1, 2, 3, 4, 5, 6})},
            {"b.mu_w", Floats("[2, 2]", {0, 0, 0, 0})},
            {"b.rows", Floats("[2]", {1, 2})},
            {"b.upright", Floats("[2, 1]", {1, 2})},
            {"prior", Floats("[]", {10})}});
  const auto scales = [&](const std::string& scale, const std::string& select) {
    return MeasureOf(ReadDraws(path + "#loc=*.mu_*,scale=" + scale,
                               {.select = select}))
        .normal()
        .scale();
  };
  EXPECT_THAT(scales("*.rows * prior + *.columns", ""),
              ElementsAre(11, 12, 13, 21, 22, 23));
  EXPECT_THAT(scales("*.rows * prior + *.flat", "a.w[:,::2],a.w[-1,1:2]"),
              ElementsAre(11, 13, 24, 26, 25));
  EXPECT_THAT(scales("*.upright", ""), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(ReadDraws(path + "#loc=*.mu_w,scale=*.rows"),
              IsRefused("b.rows has (2), which fits more than one"));
}

TEST_F(Network, KeepsTheDigitsOfASpikeThatIsNearlyGone) {
  const std::string path = Save({{"mu", Floats("[3]", {1, 2, 3})},
                                 {"logit", Floats("[3]", {0, 50, -2})},
                                 {"p", Floats("[3]", {0.25, 1, 0})}});
  const std::string slab = path + "#loc=mu,scale=0.5,spike=";
  EXPECT_THAT(MeasureOf(ReadDraws(slab + "p")).spike_and_slab(), IsProto(R"(
      spike_weight: [0.75, 0, 1]
      slab {normal {loc: [1, 2, 3] scale: [0.5, 0.5, 0.5]}})"));
  for (const char* spike : {"sigmoid(logit)", "1 / (1 + exp(-logit))"}) {
    EXPECT_THAT(
        MeasureOf(ReadDraws(slab + spike)).spike_and_slab().spike_weight(),
        ElementsAre(DoubleEq(0.5), testing::DoubleNear(std::exp(-50), 1e-35),
                    DoubleEq(1 / (1 + std::exp(-2)))));
  }
  EXPECT_TRUE(absl::IsResourceExhausted(
      OpenDraws(slab + "p", {.max_numbers = 8}).status()));
}

TEST_F(Network, ReadsOnlyTheWeightsThatAreTaken) {
  std::vector<float> values(5000);
  std::iota(values.begin(), values.end(), 0.0F);
  values[0] = NAN;
  const auto file = OpenDraws(Save({{"w", Floats("[50, 100]", values)}}) +
                              "#loc=w,scale=2 * w");
  ASSERT_EQ(file.status(), absl::OkStatus());
  const v1::LocationScale normal = file->source->Take({{1, 4999}})->normal();
  for (int i = 0; i < 4999; ++i) ASSERT_EQ(normal.scale(i), 2 * (i + 1));
  EXPECT_THAT(file->source->Take({{0, 1}}),
              IsRefused("net.safetensors: w[0,0] gets the loc nan"));
}

TEST_F(Network, RefusesTensorsThatAreNoParameters) {
  const std::string path = Save({{"a", {"F32", "[1]", Bytes<float>({1})}},
                                 {"b", {"F32", "[2]", Bytes<float>({1, 1})}},
                                 {"c", {"I32", "[1]", Bytes<int32_t>({1})}},
                                 {"d", {"F16", "[1]", "\x01\x7E"}}});
  EXPECT_THAT(ReadDraws(path + "#loc=a,scale=b"), IsRefused("b has (2)"));
  EXPECT_THAT(ReadDraws(path + "#loc=a,scale=c"), IsRefused("type \"I32\""));
  EXPECT_THAT(ReadDraws(path + "#loc=d,scale=a"), IsRefused("since d is nan"));
}

TEST_F(Network, RefusesADamagedFile) {
  const auto entry = [](const std::string& shape, const std::string& offsets) {
    return absl::StrCat(R"("a": {"dtype": "F32", "shape": )", shape,
                        R"(, "data_offsets": )", offsets, "}");
  };
  const auto file = [](const std::string& entries) {
    return Safetensors("{" + entries + "}", "12345678");
  };
  for (const auto& [bytes, words] : std::map<std::string, std::string>{
           {"version https://git-lfs.example\n", "Git LFS"},
           {Bytes<uint64_t>({UINT64_MAX}) + "{}", "header claims"},
           {file(R"("a": )" + std::string(100'000, '[')), "not valid JSON"},
           {file(R"("a": 3)"), "needs a dtype"},
           {file(entry("[-2]", "[0, 8]")), "needs a dtype"},
           {file(entry("[3]", "[0, 12]")), "cut short"},
           {file(entry("[4611686018427387906]", "[0, 8]")), "are not F32"},
           {file(entry("[1]", "[0, 4]") + "," + entry("[1]", "[4, 8]")),
            "gaps"},
       }) {
    EXPECT_THAT(ReadDraws(Write("n.safetensors", bytes) + "#loc=a,scale=b"),
                IsRefused(words));
  }
}

}  // namespace
}  // namespace localmass::io
