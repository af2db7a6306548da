#include "client/io/draws/read.h"

#include <cmath>
#include <map>

#include "client/io/draws/testing.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::FromText;
using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

v1::Measure MeasureOf(const absl::StatusOr<FileMeasure>& read) {
  EXPECT_EQ(read.status(), absl::OkStatus());
  return read.ok() ? read->measure : v1::Measure();
}

TEST(IsDrawsArgument, GoesByTheExtension) {
  for (const char* argument : {"a.csv", "A.TSV", "run #2/a.nc#prior", "c_*.npy",
                               "n.safetensors#loc=a,scale=exp(b)"}) {
    EXPECT_TRUE(IsDrawsArgument(argument)) << argument;
  }
  for (const char* argument : {"", "normal(0, 1)", "a.json", "a.csv/b.txtpb"}) {
    EXPECT_FALSE(IsDrawsArgument(argument)) << argument;
  }
}

using Files = FolderTest;

TEST_F(Files, OfAGlobAreChains) {
  Write("c2.csv", "b.2,b.1\n6,5\nNA,1\n");
  Write("c1.csv",
        "\xEF\xBB\xBF"
        "b.1,b.2\n1,2\n3,4\n");
  const auto read = ReadDraws(Path("c?.csv"), {.drop_missing = true});
  EXPECT_THAT(MeasureOf(read), IsProto(R"(
      draws {
        values {rows: 3 columns: 2 values: [1, 2, 3, 4, 5, 6]}
        chain_lengths: [2, 1]
      }
      variables {name: "b" shape: 2 labels: ["b.1", "b.2"]})"));
  EXPECT_THAT(read->notes, ElementsAre(HasSubstr("c2.csv: Left out 1 of 2")));
  EXPECT_THAT(ReadDraws(Path("c?.csv")), IsRefused("c2.csv: line 3"));
}

TEST_F(Files, OfOtherRunsAreNoChains) {
  Write("a1.csv", "b.1,b.2\n1,2\n");
  Write("a2.csv", "b.1\n1\n");
  EXPECT_THAT(ReadDraws(Path("a*.csv")),
              IsRefused("one has b(2) where the other has b(1)"));
  const std::string laplace = "# method = laplace\nlog_p__,log_q__,x\n3,1,5\n";
  Write("b1.csv", laplace);
  Write("b2.csv", laplace);
  Write("b3.csv", "# method = sample\nlp__,x\n1,1\n");
  EXPECT_THAT(ReadDraws(Path("b*.csv")), IsRefused("laplace and sample"));
  EXPECT_THAT(ReadDraws(Path("b[12].csv"), {.reweight = true}),
              IsRefused("from one file"));
  EXPECT_THAT(MeasureOf(ReadDraws(Path("b1.csv"), {.reweight = true}))
                  .draws()
                  .log_weights(),
              ElementsAre(2));
}

TEST_F(Files, OfAGlobMayOrderTheirColumnsDifferently) {
  Write("c1.csv", "t[a],t[b],mu\n1,2,3\n");
  Write("c2.csv", "mu,t[b],t[a]\n6,5,4\n");
  EXPECT_THAT(MeasureOf(ReadDraws(Path("c?.csv"))).draws().values().values(),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Files, OfGetDistTakeTheirNamesAndRepeatTheirRows) {
  Write("run_1.txt", "2 0.7 1.5 9\n1 0.8 2.5 9\n");
  Write("run_2.txt", "1 0.7 3.5 9\n0 0.8 4.5 9\n");
  Write("run.paramnames", "h\tH_0\r\nage*  {\\rm Age}\r\n");
  EXPECT_THAT(MeasureOf(ReadDraws(Path("run_*.txt"), {.select = "h"})),
              IsProto(R"(
      draws {
        values {rows: 4 columns: 1 values: [1.5, 1.5, 2.5, 3.5]}
        chain_lengths: [3, 1]
      }
      variables {name: "h"})"));
  Write("run_2.txt", "0.5 0.7 3.5 9\n");
  EXPECT_THAT(MeasureOf(ReadDraws(Path("run_*.txt"))).draws().log_weights(),
              ElementsAre(std::log(2), 0, std::log(0.5)));
  EXPECT_THAT(ReadDraws(Path("run_1.txt"), {.reweight = true}),
              IsRefused("importance weights"));
  Write("run.paramnames", "h\n");
  EXPECT_THAT(ReadDraws(Path("run_1.txt")), IsRefused("calls for 3"));
}

TEST_F(Files, NameTheirWeightsAfterAMark) {
  const std::string path = Write("run.dat", "0.5 4\n1.5 -1\n");
  EXPECT_THAT(MeasureOf(ReadDraws(path + "#log_weights=[1]")).draws(),
              IsProto("values {rows: 2 columns: 1 values: [0.5, 1.5]} "
                      "log_weights: [4, -1] chain_lengths: 2"));
  EXPECT_THAT(ReadDraws(path + "#weights=[1]"),
              IsRefused("line 2, column 2: the weight is -1"));
  EXPECT_THAT(ReadDraws(path + "#weights=w"), IsRefused("not among"));
  EXPECT_THAT(ReadDraws(path + "#weights=[0],weights=[1]"),
              IsRefused("one of"));
}

TEST_F(Files, OfJagsAreReadFromEitherOfThePair) {
  const std::string chain = "11  1\n12  2\n11  3\n12  4\n11  5\n12  6\n";
  Write("CODAchain1.txt", chain);
  EXPECT_THAT(ReadDraws(Path("CODAchain1.txt")), IsRefused("is not there"));
  Write("CODAchain2.txt", chain);
  Write("CODAindex.txt", "draw 1 2\nb[1] 3 4\nb[2] 5 6\n");
  for (const char* name : {"CODAindex.txt", "CODAchain*.txt", "CODA*.txt"}) {
    EXPECT_THAT(MeasureOf(ReadDraws(Path(name))), IsProto(R"(
        draws {
          values {rows: 4 columns: 3 values: [1, 3, 5, 2, 4, 6, 1, 3, 5, 2, 4, 6]}
          chain_lengths: [2, 2]
        }
        variables {name: "draw"}
        variables {name: "b" shape: 2 labels: ["b[1]", "b[2]"]})"));
  }
  Write("CODAchain2.txt", "11 1\n12 2\n11 3\n13 4\n11 5\n12 6\n");
  EXPECT_THAT(ReadDraws(Path("CODAchain2.txt")), IsRefused("is missing"));
  Write("CODAindex.txt", "a 1 3\nb 4 6\n");
  EXPECT_THAT(ReadDraws(Path("CODAindex.txt")), IsRefused("another run's"));
  Write("CODAindex.txt", "a 1 2\n");
  EXPECT_THAT(ReadDraws(Path("CODAindex.txt")), IsRefused("calls for 2 lines"));
}

TEST_F(Files, WithoutNamesGiveNoVariables) {
  EXPECT_THAT(MeasureOf(ReadDraws(Write("run[1].csv", "0.5,1\n"))),
              IsProto("draws {values {rows: 1 columns: 2 values: [0.5, 1]} "
                      "chain_lengths: 1}"));
}

TEST_F(Files, AreNamedInErrors) {
  for (const char* name : {"x.csv", "x.nc", "x.npy", "x.safetensors"}) {
    EXPECT_THAT(ReadDraws(Path(name)),
                IsRefused(absl::StrCat(name, ": No such file")));
    EXPECT_THAT(ReadDraws(Write(name, "")), IsRefused(name));
  }
  EXPECT_THAT(ReadDraws(Path("y*.csv")), IsRefused("y*.csv: no file matches"));
  EXPECT_THAT(ReadDraws(Path("x.csv#mu")), IsRefused("--select"));
  EXPECT_THAT(ReadDraws(Path("x.safetensors"), {.reweight = true}),
              IsRefused("CSV"));
  EXPECT_THAT(ReadDraws(Write("x.csv", "caf\xE9\n1\n")), IsRefused("UTF-8"));
  EXPECT_THAT(ReadDraws(Write("x.csv", std::string("\xFF\xFEx\0", 4))),
              IsRefused("UTF-8"));
  Write("x.csv", std::string(2000, 'x'));
  std::filesystem::resize_file(Path("x.csv"), uint64_t{3} << 30);
  EXPECT_THAT(ReadDraws(Path("x.csv")), IsRefused("2 GiB"));
}

class Network : public FolderTest {
 protected:
  struct Stored {
    std::string type;
    std::string shape;
    std::string data;
  };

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
  EXPECT_THAT(read->notes, ElementsAre(HasSubstr("nor scale: steps.")));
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
           {"#loc=*.mu", "one loc and one scale"},
           {"#loc=*.mu,scale=*.rho", "w.rho[0] is 0, which gives the scale 0"},
           {"#loc=*.mu,scale=abs(*.rho)", "not softplus, exp or sqrt"},
           {"#loc=*.mu,scale=exp(*.rho", "not closed"},
           {"#loc=*.mu,scale=exp(w.rho)", "equally many stars"},
           {"#loc=*.mu,scale=*.sd", "w.mu has no partner"},
           {"#loc=*,scale=*.rho", "w.rho matches both"},
           {"#loc=*.m,scale=*.s", "no tensor matches"},
       }) {
    EXPECT_THAT(ReadDraws(path + recipe), IsRefused(words)) << recipe;
  }
}

TEST_F(Network, RefusesTensorsThatAreNoParameters) {
  const std::string path = Save({{"a", {"F32", "[1]", Bytes<float>({1})}},
                                 {"b", {"F32", "[2]", Bytes<float>({1, 1})}},
                                 {"c", {"I32", "[1]", Bytes<int32_t>({1})}},
                                 {"d", {"F16", "[1]", "\x01\x7E"}}});
  EXPECT_THAT(ReadDraws(path + "#loc=a,scale=b"), IsRefused("b has (2)"));
  EXPECT_THAT(ReadDraws(path + "#loc=a,scale=c"), IsRefused("type \"I32\""));
  EXPECT_THAT(ReadDraws(path + "#loc=d,scale=a"), IsRefused("d[0] is nan"));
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

absl::StatusOr<v1::Measure> Selected(const v1::Measure& measure,
                                     const std::string& select) {
  const auto selected = SelectVariables(measure, {.select = select});
  if (!selected.ok()) return selected.status();
  return selected->measure;
}

TEST(SelectVariables, MakesAMarginal) {
  const std::string text =
      "normal {} dimension: 5 variables {name: 'a'} "
      "variables {name: 'w' shape: [2, 2]}";
  const auto measure = FromText<v1::Measure>(text);
  EXPECT_THAT(*Selected(measure, "w[1,0],a"),
              IsProto("marginal {measure {" + text +
                      "} coordinates: [3, 0]} "
                      "variables {name: 'w[1,0]'} variables {name: 'a'}"));
  EXPECT_THAT(*Selected(measure, ""), IsProto(text));
  EXPECT_THAT(Selected(measure, "b"), IsRefused("among a, w"));
  EXPECT_THAT(*Selected(FromText<v1::Measure>("normal {}"), "a"),
              IsProto("normal {}"));
  for (const char* shape : {"[-1]", "[4294967296, 4294967296]"}) {
    EXPECT_THAT(Selected(FromText<v1::Measure>(absl::StrCat(
                             "variables {name: 'a' shape: ", shape, "}")),
                         "a"),
                IsRefused("variables"));
  }
}

}  // namespace
}  // namespace localmass::io
