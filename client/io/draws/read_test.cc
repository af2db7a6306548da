#include "client/io/draws/read.h"

#include <cmath>
#include <numeric>

#include "client/io/draws/testing.h"
#include "client/io/text.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::FromText;
using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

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
  EXPECT_THAT(ReadDraws(Path("CODAindex.txt")),
              IsRefused("belongs to another run"));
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
}

TEST_F(Files, GiveAnyRunsOfColumnsWithAllThatIsKnownOfTheRows) {
  const auto file =
      OpenDraws(Write("a.csv",
                      "# method = laplace\nlog_p__,log_q__,a,b,c\n3,1,5,6,7\n"
                      "1,1,NA,0,0\n4,1,8,9,10\n"),
                {.drop_missing = true, .reweight = true});
  ASSERT_EQ(file.status(), absl::OkStatus());
  EXPECT_EQ(file->source->numbers_per_coordinate(), 2);
  EXPECT_THAT(file->source->Take({{2, 1}, {0, 2}}).value(), IsProto(R"(
      draws {
        values {rows: 2 columns: 3 values: [7, 5, 6, 10, 8, 9]}
        log_weights: [2, 3] chain_lengths: 2
        kind: KIND_INDEPENDENT significant_digits: 6
      })"));
  EXPECT_THAT(file->source->Take({{2, 2}}), IsRefused("only 3 coordinates"));
}

TEST_F(Files, CountTogetherTowardsTheLimitAndTheProgress) {
  Write("c1.csv", "a,b\n1,2\n3,4\n");
  Write("c2.csv", "a,b\n1,2\n");
  std::vector<double> shares;
  const auto hear = [&](int64_t done, int64_t total) {
    shares.push_back(static_cast<double>(done) / static_cast<double>(total));
  };
  EXPECT_TRUE(
      OpenDraws(Path("c?.csv"), {.max_numbers = 6, .progress = hear}).ok());
  EXPECT_THAT(shares, ElementsAre(0.5, 1));
  EXPECT_TRUE(absl::IsResourceExhausted(
      OpenDraws(Path("c?.csv"), {.max_numbers = 5}).status()));
  EXPECT_TRUE(
      OpenDraws(Path("c?.csv"), {.select = "b", .max_numbers = 3}).ok());
  // Each passes its share, so the first one's values are never looked at.
  Write("c1.csv", "a,b\n1,NA\n");
  EXPECT_TRUE(absl::IsResourceExhausted(
      OpenDraws(Path("c?.csv"), {.max_numbers = 3}).status()));
}

TEST_F(Files, OfASecondMeasureGiveTheSameSliceHoweverTheyOrderIt) {
  NameHistory history;
  const DrawsOptions options{.select = "t[1:]", .history = &history};
  const auto read = [&](const std::string& name, const std::string& text) {
    return ReadDraws(Write(name, text), options);
  };
  const v1::Measure first = MeasureOf(read("p.csv", "t.1,t.2,t.3\n1,2,3\n"));
  EXPECT_THAT(first.variables(0),
              IsProto("name: 't[1:]' shape: 2 labels: ['t.2', 't.3']"));
  EXPECT_THAT(MeasureOf(read("q.csv", "t[2],t[0],t[3],t[1]\n3,1,4,2\n"))
                  .draws()
                  .values()
                  .values(),
              ElementsAre(2, 3));
  EXPECT_THAT(read("r.csv", "t.1,t.2\n1,2\n"),
              IsRefused("lacks the element t.3"));
}

TEST_F(Files, FromPyTorchAreRefusedWithTheirConversion) {
  for (const char* name : {"m.pt", "m.pth#loc=a,scale=b", "m.ckpt", "m.bin"}) {
    EXPECT_THAT(LinesToRun(At("--start", ReadDraws(name).status())),
                ElementsAre(HasSubstr("torch.load(\"m."),
                            HasSubstr("}, \"m.safetensors\")")));
  }
}

// With room in memory for none of the bands, for one, or for all.
TEST(DrawStore, GivesTheSameColumnsWhereverItKeepsThem) {
  for (const int64_t room : {0, 60, 1000}) {
    const auto filled = [room](double first) {
      DrawStore store(5, room);
      for (const size_t rows : {11, 2, 9}) {
        std::vector<double> band(5 * rows);
        std::iota(band.begin(), band.end(),
                  first + 5.0 * static_cast<double>(store.rows()));
        EXPECT_TRUE(store.AddBand(std::move(band)).ok());
      }
      return store;
    };
    DrawStore store = filled(0);
    store.Rearrange({21, 0, 12, 12});
    DrawStore reversed = filled(1000);
    reversed.Rearrange({3, 14});
    reversed.Rearrange({1});
    ASSERT_TRUE(store.Append(std::move(reversed), {4, 3, 2, 1, 0}).ok());
    ASSERT_TRUE(store.Append(filled(2000), {}).ok());
    std::vector<double> values(store.rows() * 3);
    ASSERT_TRUE(store.Read({{3, 2}, {0, 1}}, values.data()).ok());
    std::vector<double> expected = {108, 109, 105, 3,  4,    0,    63,  64,
                                    60,  63,  64,  60, 1071, 1070, 1074};
    for (int row = 0; row < 22; ++row) {
      for (const int column : {3, 4, 0})
        expected.push_back(2000 + 5 * row + column);
    }
    EXPECT_EQ(values, expected) << room;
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
  EXPECT_THAT(Selected(measure, "w[:,1]")->marginal().coordinates(),
              ElementsAre(2, 4));
  EXPECT_THAT(*Selected(measure, ""), IsProto(text));
  EXPECT_THAT(Selected(measure, "b"), IsRefused("among a, w"));
  EXPECT_THAT(*Selected(FromText<v1::Measure>("normal {}"), "a"),
              IsProto("normal {}"));
  for (const char* shape :
       {"[-1]", "[4294967296]", "[4294967296, 4294967296]"}) {
    EXPECT_THAT(Selected(FromText<v1::Measure>(absl::StrCat(
                             "variables {name: 'a' shape: ", shape, "}")),
                         "a"),
                IsRefused("variables"));
  }
}

}  // namespace
}  // namespace localmass::io
