#include "client/io/draws/csv.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_replace.h"
#include "client/io/draws/testing.h"
#include "client/io/table.h"

namespace localmass::io {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Cases = std::vector<std::pair<std::string, std::string>>;

absl::StatusOr<SelectedDraws> Read(const std::string& text,
                                   const DrawsOptions& options = {}) {
  return ParseCsvDraws(text, options);
}

TEST(Table, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "mu,tau\n-1.5,3\n2,0.25\n",
           "mu,tau\r\n-1.5,3\r\n2,0.25",
           "mu,tau\r-1.5,3\r2,0.25\r",
           "mu\ttau\n-1.5\t3\n2\t0.25\n",
           "sep=;\nmu;tau\n-1,5;3\n2;0,25\n",
           "mu,tau\n\"-1,5\",3\n2,\"0,25\"\n",
           " mu , tau ,\n\u22121.5 , +3,\n\n2,25E-2,\n,,\n",
           "Run 7,\nSeed,42\n,\nmu,tau\n-1.5,3\n2,0.25\n",
           "# a \"comment\nmu,tau\n-1.5,3\n\"# another, quoted\",\n2,0.25\n",
           "mu,note,tau\n-1.5,\"a,\n\"\"b\"\",\n# c\",3\n2,,0.25\n",
           // R's write.csv, write.csv2 and write.table.
           "\"\",\"mu\",\"tau\"\n\"1\",-1.5,3\n\"2\",2,0.25\n",
           "\"\";\"mu\";\"tau\"\n\"1\";-1,5;3\n\"2\";2;0,25\n",
           "\"mu\"\t\"tau\"\n\"1\"\t-1.5\t3\n\"5\"\t2\t0.25\n",
           "mu,tau\nfirst,-1.5,3\nsecond,2,0.25\n",
           // pandas, once and twice; posterior; CmdStanPy; numpy.savetxt.
           ",mu,tau\n0,-1.5,3\n1,2,0.25\n",
           ",Unnamed: 0,mu,tau\n0,0,-1.5,3\n1,1,2,0.25\n",
           "mu,tau,.chain,.iteration,.draw\n-1.5,3,1,1,1\n2,0.25,1,2,2\n",
           "chain__,iter__,lp__,mu,tau\n1.0,1.0,-7,-1.5,3\n1.0,2.0,-8,2,.25\n",
           "# mu,tau\n-1.5e+00,3.0e+00\n2.0e+00,2.5e-01\n",
           // Spaces, and headers and settings in comments.
           "mu tau\n-1.5 3\n2 0.25\n",
           "   mu    tau \r\n -1.5 \t 3 \r\n    2   0.25",
           "mu tau\n-1,5 3\n2 0,25\n",
           "mu tau\n-1.5\t3\n2\t0.25\n",
           "\"mu\" \"tau\"\n\"1\" -1.5 3\n\"2\"  2 0.25\n",
           "# seed = 1\n# mu tau\n-1.5 3\n2 0.25\n# done\n",
           "# columns: mu tau\n-1.5 3\n2 0.25\n",
           "# mu tau\n# by emcee\n-1.5 3\n2 0.25\n",
           "#mu tau\n-1.5 3\n2 0.25\n",
           "# mu,tau\n-1.5 3\n2 0.25\n",
           "#mu,tau\n-1.5,3\n2,0.25\n",
           "#mu,tau\n#seed=1\n-1.5,3\n2,0.25\n",
           "#mu\ttau\n#sampler=emcee\n## END\n-1.5\t3\n2\t0.25\n#complete=1\n",
           // BEAST and MrBayes.
           ("#<run n=\"5\">\n#</run>\nSample\tposterior\tprior\tmu\ttau\t\n"
            "0\t-9\t-1\t-1.5\t3\t\n500\t-8\t-2\t2\t0.25\t\n"),
           ("[ID: 94090]\nGen\tLnL\tLnPr\tmu\ttau\n0\t-9\t1\t-1.5\t3\n"
            "500\t-8\t2\t2\t0.25\n"),
       }) {
    EXPECT_EQ(Text(Read(text)), "mu tau | -1.5 3; 2 0.25 | chains 2") << text;
  }
}

TEST(Table, ReadsOneColumnWithDecimalCommas) {
  EXPECT_EQ(Text(Read("sep=;\nx\n1,5\n")), "x | 1.5 | chains 1");
  EXPECT_EQ(Text(Read("x\n1,5\n2,25\n")), "x | 1.5; 2.25 | chains 2");
  EXPECT_EQ(Text(Read("\"x\"\n\"1\",5\n\"2\",25\n")), "x | 5; 25 | chains 2");
}

TEST(Table, ReadsColumnsWithoutNames) {
  for (const char* text : {"0.5,1.5\n2.5,3.5\n", "0,1\n0.5,1.5\n2.5,3.5\n",
                           ",0,1\n0,0.5,1.5\n1,2.5,3.5\n"}) {
    EXPECT_EQ(Text(Read(text)), "(2) | 0.5 1.5; 2.5 3.5 | chains 2") << text;
    EXPECT_EQ(Text(Read(text, {.select = "[1]"})), "[1] | 1.5; 3.5 | chains 2");
    EXPECT_THAT(Read(text, {.select = "mu"}), IsRefusedFor("no variables"));
  }
}

TEST(Table, NamesWhatItCannotRead) {
  for (const auto& [text, words] : Cases{
           {"", "no draws"},
           {"mu,tau\n", "no draws"},
           {"lp__\n1\n", "no values of a parameter"},
           {"mu,tau\n1,2\n\n3,NA\n",
            "line 4, column tau: the value is missing"},
           {"mu,tau\n#N/A,2\n", "line 2, column mu: the value is missing"},
           {"mu,tau\nNA,NA\n1,2\n", "line 2, column mu: the value is missing"},
           {"mu\n1\n\"\"\n2\n", "line 3, column mu: the value is missing"},
           {"mu,tau\n1\n", "line 2, column tau: the value is missing"},
           {"mu,tau\n1,2\n#DIV/0!,2\n", "\"#DIV/0!\" is not a number"},
           {"mu,tau\n1,-inf\n", "column tau: the value is -inf"},
           {"mu,tau\n1,1e-400\n", "outside the range"},
           {"mu,tau\n1,5%\n", "\"5%\" is not a number"},
           {"mu,tau\n0.5,1,2\n0.7,1,2\n", "line 2 has 3 values"},
           {"mu,tau\n1,5,2,5\n", "line 2 has 4 values"},
           {"mu,mu\n1,2\n", "more than one column is named \"mu\""},
           {",mu\n0.5,2\n", "column 1 has values but no name"},
           {"a,w[1,1],b\n1,2,3\n", "put such names in quotes"},
           {"mu;tau\n1,234;5\n", "decimals or thousands"},
           {"mu;tau\n1,5;1.234\n", "decimals or thousands"},
           {"1,5\n2,25\n", "decimals or separate two columns"},
           {"0\n1\n0\n", "column numbers or values"},
           {"mu,tau\nmetres,seconds\n1,2\n", "could both be the header"},
           {",mu\n1,0.5\n2,0.7\nmean,0.6\n", "labelled \"mean\""},
           {"mu\n1\nnu\n2\n", "line 3, column mu: \"nu\" is not a number"},
           {"mu tau\n1 2\n3\n4 5\n",
            "line 3, column tau: the value is missing"},
           {"# a b\n1 2\n# b a\n3 4\n", "in another order"},
           {"mu tau\n1.5 2\n3 4 5\n", "line 3 has 3 values"},
           {"mu,note\n1,\"open\n2,x\n", "line 2: a quote is never closed"},
           {"mu,note\n1,\"a\" b\n2,\"c\"\n", "line 2: a quote is never closed"},
           {"chain,mu\n1,0.5\nNA,0.5\n", "line 3, column chain"},
       }) {
    EXPECT_THAT(Read(text), IsRefusedFor(words)) << text;
  }
}

TEST(Table, DropsOnlyRowsThatLackASelectedValue) {
  const std::string text = "chain,a,b,note\n0,1,NA,x\n0,2,5,y\n1,,6,z\n1,4\n";
  const auto both = Read(text, {.select = "a,b", .drop_missing = true});
  EXPECT_EQ(Text(both), "a b | 2 5 | chains 1");
  EXPECT_EQ(Notes(both),
            "Left out 3 of 4 draws, because they have a missing value.");
  EXPECT_EQ(Text(Read(text, {.select = "b", .drop_missing = true})),
            "b | 5; 6 | chains 1 1");
  EXPECT_THAT(Read("a\nNA\n", {.drop_missing = true}),
              IsRefusedFor("every draw"));
  EXPECT_THAT(Read("a\n1\ninf\n", {.drop_missing = true}),
              IsRefusedFor("must be finite"));
}

TEST(Table, SortsRowsIntoChains) {
  EXPECT_EQ(Text(Read("draw,chain,x\n0,7,1\n0,3,2\n1,7,3\n1,3,4\n2,7,5\n")),
            "x | 1; 3; 5; 2; 4 | chains 3 2");
}

TEST(Table, TellsCountersFromParameters) {
  EXPECT_EQ(Text(Read("win,draw\n0.5,0.25\n")),
            "win draw | 0.5 0.25 | chains 1");
  std::string text = "X,mu\n";
  for (int row = 1; row <= 10; ++row) absl::StrAppend(&text, row, ",0.5\n");
  EXPECT_THAT(Text(Read(text)), testing::StartsWith("mu | 0.5;"));
  EXPECT_THAT(Notes(Read(text)), HasSubstr("bookkeeping: X."));
  EXPECT_THAT(Text(Read(text, {.select = "X"})),
              testing::StartsWith("X | 1; 2;"));
}

TEST(Table, WithoutNamesKeepsItsColumnsNumbersBesideACounter) {
  std::string text;
  for (int row = 1; row <= 10; ++row)
    absl::StrAppend(&text, 50 * row, " 0.5 7\n");
  EXPECT_THAT(Text(Read(text)), testing::StartsWith("[1] [2] | 0.5 7;"));
  EXPECT_THAT(Text(Read(text, {.select = "[0]"})),
              testing::StartsWith("[0] | 50;"));
}

TEST(Table, KeepsSpacesWithinNamesAndCells) {
  EXPECT_EQ(Text(Read("B[1, 1] B[2, 1]\n5 6\n")), "B(2, 1) | 5 6 | chains 1");
  EXPECT_EQ(Text(Read("a b\tc\n1\t2\n")), "a b c | 1 2 | chains 1");
  EXPECT_EQ(Text(Read("group\ty\nGroup 1\t5\n", {.select = "y"})),
            "y | 5 | chains 1");
  EXPECT_EQ(Text(Read("# two words\n0.5, 1.5\n")), "(2) | 0.5 1.5 | chains 1");
}

TEST(Table, SaysThatItLeavesOutWords) {
  const std::string text = "mu,model\n1,centred\n";
  EXPECT_EQ(Notes(Read(text)), "Left out the column model, which holds text.");
  EXPECT_THAT(Read(text, {.select = "model"}), IsRefusedFor("not a number"));
  EXPECT_THAT(Read("mu,tau\n1,#NUM!\n"), IsRefusedFor("not a number"));
}

TEST(Table, TakesWeightsFromPosteriorsColumn) {
  const auto sample = Read("x,.log_weight\n1,-2\n2,-Inf\n");
  ASSERT_EQ(Text(sample), "x | 1; 2 | chains 2");
  EXPECT_THAT(sample->log_weights, ElementsAre(-2, -INFINITY));
}

TEST(Table, FindsItsWeightsHoweverSavetxtWasCalled) {
  for (const char* text :
       {"# x log_weight\n1,-2\n", "# x\tlog weight\n1\t-2\n"}) {
    EXPECT_THAT(Read(text)->log_weights, ElementsAre(-2)) << text;
  }
  EXPECT_THAT(Notes(Read("# x and log_weight\n1 -2\n")),
              HasSubstr("No comment has"));
}

TEST(LongTable, TakesNaForALabelWhereAVariableHasOthers) {
  EXPECT_EQ(
      Text(Read(".draw,k,.variable,.value\n1,NA,t,1\n1,EU,t,2\n1,NA,mu,3\n"
                "2,NA,t,4\n2,EU,t,5\n2,NA,mu,6\n")),
      "t[NA] t[EU] mu | 1 2 3; 4 5 6 | chains 2");
}

TEST(Columns, FormArraysOnlyWhereTheyFillOne) {
  for (const auto& [header, variables] : Cases{
           {"w.1.1,w.2.1,w.1.2,w.2.2", "w(2, 2) | 1 3 2 4"},
           {"w[1,1];w[2,1];w[1,2];w[2,2]", "w(2, 2) | 1 3 2 4"},
           {"w[0, 0];w[0, 1];w[1, 0];w[1, 1]", "w(2, 2) | 1 2 3 4"},
           {"a.2,Sepal.Width,a.1,b.1", "Sepal.Width a(2) b(1) | 2 3 1 4"},
           {"x,x.1,q.5,q.95", "x x.1 q.5 q.95 | 1 2 3 4"},
           {"a.0,a.1,z.1.real,\u03C4", "a.0 a.1 z.1.real \u03C4 | 1 2 3 4"},
       }) {
    const char* row = absl::StrContains(header, ';') ? "1;2;3;4" : "1,2,3,4";
    EXPECT_EQ(Text(Read(header + "\n" + row)), variables + " | chains 1");
  }
}

TEST(Select, TakesVariablesAndElementsInItsOwnOrder) {
  const std::string text = "lp__,mu,w.1.1,w.2.1,w.1.2,w.2.2\n9,0.5,1,2,3,4\n";
  for (const auto& [select, picked] : Cases{
           {"w, mu", "w(2, 2) mu | 1 3 2 4 0.5"},
           {"w[0, 1],w.2.1", "w[0,1] w[1,0] | 3 2"},
           {"*", "mu w(2, 2) | 0.5 1 3 2 4"},
           {"m*,lp__", "mu lp__ | 0.5 9"},
       }) {
    EXPECT_EQ(Text(Read(text, {.select = select})), picked + " | chains 1");
  }
  EXPECT_EQ(Notes(Read(text, {.select = "w[1,1]"})),
            "w[1,1] is the element w.2.2, since brackets count from 0.");
  for (const auto& [select, words] : Cases{
           {"tau", "no such variable among lp__, mu, w"},
           {"mu,", "no such variable"},
           {"w[2,0]", "no such element in the shape (2, 2)"},
           {"w.0.1", "no such element"},
           {"w[1]", "no such element"},
           {"w,w[1,1]", "takes w.2.2 twice"},
       }) {
    EXPECT_THAT(Read(text, {.select = select}), IsRefusedFor(words)) << select;
  }
}

TEST(Select, TakesSlicesAsNumPyDoes) {
  const std::string text = "w.1.1,w.2.1,w.1.2,w.2.2,w.1.3,w.2.3\n1,4,2,5,3,6\n";
  for (const auto& [select, picked] : Cases{
           {"w[1,:]", "w[1,:](3) | 4 5 6"},
           {"w[:, -1],w[0,0]", "w[:,-1](2) w[0,0] | 3 6 1"},
           {"w[1:9]", "w[1:9](1, 3) | 4 5 6"},
           {"w[:,::2],w[:,1:-1]",
            "w[:,::2](2, 2) w[:,1:-1](2, 1) | 1 3 4 6 2 5"},
       }) {
    EXPECT_EQ(Text(Read(text, {.select = select})), picked + " | chains 1");
  }
  EXPECT_EQ(Notes(Read(text, {.select = "w[1,:]"})),
            "w[1,:] runs from w.2.1 to w.2.3, since positions count from 0.");
  for (const auto& [select, words] : Cases{
           {"w[2,:]", "no \"2\" on axis 0"},
           {"w[:,3:]", "takes nothing"},
           {"w[::-1]", "positive step"},
           {"w[:,:,:]", "no such slice"},
           {"w[1,:],w[:,2]", "elements of w[:,2] twice"},
           {"w.1.3,w[:,::2]", "takes w.1.3 twice"},
       }) {
    EXPECT_THAT(Read(text, {.select = select}), IsRefusedFor(words)) << select;
  }
}

// Such rows stay in the file, and their cells are found by an index.
TEST(Table, FindsEachCellOfALongRow) {
  constexpr int kColumns = 150;
  for (const auto& [separator, end] : Cases{{",", "\n"},
                                            {", ", "\r\n"},
                                            {"\t", "\r"},
                                            {" ", " \n"},
                                            {"  ", "\n"}}) {
    for (const char* row_name : {"r", "\"r\""}) {
      std::string header = "label";
      std::string row = row_name;
      std::vector<double> values;
      for (int i = 0; i < kColumns; ++i) {
        absl::StrAppend(&header, separator, "x.", i + 1);
        absl::StrAppend(&row, separator, values.emplace_back(i * i + 0.5));
      }
      const std::string text = absl::StrCat(header, end, row, end);
      EXPECT_EQ(Read(text).value().values.ReadAll().value(), values);
      const Table table = Table::ParseInPlace(text, nullptr).value();
      for (int i = 0; i < kColumns; ++i)
        ASSERT_EQ(table.Cell(0, i + 1), absl::StrCat(values[i]));
    }
  }
}

TEST(Table, IsRefusedByItsFirstRowsIfTheyPassTheLimit) {
  const std::string row = absl::StrCat("0.", std::string(2000, '5'), ",1.5\n");
  std::string text = "a,b\n";
  for (int i = 0; i < 1000; ++i) text += row;
  EXPECT_TRUE(Read(text, {.select = "b", .max_numbers = 1000}).ok());
  text += "\"never closed";
  EXPECT_THAT(Read(text), IsRefusedFor("never closed"));
  EXPECT_TRUE(
      absl::IsResourceExhausted(Read(text, {.max_numbers = 1000}).status()));
}

TEST(Select, TakesAColumnsExactTextBeforeAPosition) {
  const std::string text = "b[1],b[2]\n5,6\n";
  EXPECT_EQ(Text(Read(text, {.select = "b[1]"})), "b[0] | 5 | chains 1");
  EXPECT_EQ(Text(Read(text, {.select = "b[0],b.2"})),
            "b[0] b[1] | 5 6 | chains 1");
  EXPECT_EQ(Text(Read("b[0],b[1]\n5,6\n", {.select = "b[1]"})),
            "b[1] | 6 | chains 1");
  EXPECT_THAT(Read("b.1,b.2\n5,6\n", {.select = "b[2]"}),
              IsRefusedFor("the file has b.1, b.2"));
  EXPECT_THAT(Read("Mu,MU\n5,6\n", {.select = "mu"}),
              IsRefusedFor("any of MU, Mu"));
}

// CmdStan's output, with the settings given as "name = value".
std::string Stan(const std::vector<std::string>& settings,
                 const std::string& table) {
  return absl::StrCat("# stan_version_major = 2\n# ",
                      absl::StrJoin(settings, "\n#   "), "\n", table);
}

constexpr char kNuts[] = "lp__,stepsize__,divergent__,x\n";

TEST(Stan, SkipsThinnedWarmUp) {
  for (const char* saved : {"save_warmup = 1", "save_warmup = true"}) {
    for (const char* mark : {"# Adaptation terminated\n", ""}) {
      const auto sample =
          Read(Stan({"method = sample (Default)", "num_samples = 4",
                     "num_warmup = 4", saved, "thin = 3"},
                    absl::StrCat(kNuts, "0,1,1,10\n0,1,1,11\n", mark,
                                 "0,nan,0,1\n0,1,1,2\n# Elapsed Time: 1")));
      EXPECT_EQ(Text(sample), "x | 1; 2 | chains 2");
      EXPECT_THAT(Notes(sample), testing::StartsWith("1 of 2 transitions"));
    }
  }
}

TEST(Stan, SkipsNoWarmUpThatWasNotWritten) {
  EXPECT_EQ(Text(Read(Stan({"method = sample", "num_warmup = 1",
                            "save_warmup = false (Default)"},
                           absl::StrCat(kNuts, "0,1,0,5\n")))),
            "x | 5 | chains 1");
  EXPECT_EQ(Text(Read(Stan({"method = sample", "num_warmup = 1",
                            "save_warmup = 1", "algorithm = fixed_param"},
                           "lp__,accept_stat__,x\n0,0,5\n"))),
            "x | 5 | chains 1");
}

TEST(Stan, ReadsARunThatWasStopped) {
  for (const char* last_line : {"0,1", "0,1,0,1.5"}) {
    const auto sample =
        Read(Stan({"method = sample", "num_samples = 100"},
                  absl::StrCat(kNuts, "0,1,0,1.5e-3\n", last_line)));
    EXPECT_EQ(Text(sample), "x | 0.0015 | chains 1");
    EXPECT_THAT(Notes(sample), HasSubstr("not complete"));
    EXPECT_THAT(Notes(sample), HasSubstr("100 draws, but the file holds 1"));
  }
  EXPECT_THAT(
      Read(Stan({"method = sample", "num_warmup = 9", "save_warmup = 1"},
                absl::StrCat(kNuts, "0,1,0,1\n"))),
      IsRefusedFor("only warm-up"));
}

TEST(Stan, SkipsTheWarmUpOfEachChainThatWasJoined) {
  const auto chain = [](int value) {
    return Stan({"method = sample", "num_warmup = 1", "save_warmup = 1"},
                absl::StrCat(kNuts, "0,1,0,99\n# Adaptation terminated\n0,1,0,",
                             value, "\n0,1,0,0\n# Elapsed Time: 1\n"));
  };
  EXPECT_EQ(Text(Read(chain(1) + chain(2) + chain(3))),
            "x | 1; 0; 2; 0; 3; 0 | chains 2 2 2");
  EXPECT_EQ(Text(Read(chain(1) + absl::StrReplaceAll(chain(2), {{kNuts, ""}}))),
            "x | 1; 0; 2; 0 | chains 2 2");
  EXPECT_THAT(Read(chain(1) + "0,1,0,99\n# Adaptation terminated\n0,1,0,2\n"),
              IsRefusedFor("without their headers"));
  EXPECT_THAT(Read(chain(1) + Stan({"method = laplace"},
                                   absl::StrCat(kNuts, "0,1,0,2\n"))),
              IsRefusedFor("sample and laplace"));
  EXPECT_EQ(Text(Read("mu\n1\nmu\n2\n")), "mu | 1; 2 | chains 1 1");
}

TEST(Stan, LeavesTheModelItsOwnNames) {
  const auto sample =
      Read(Stan({"method = sample"}, "lp__,draw,chain,log_weight\n0,1,2,3\n"));
  EXPECT_EQ(Text(sample), "draw chain log_weight | 1 2 3 | chains 1");
  EXPECT_THAT(Notes(sample), HasSubstr("#log_weights=log_weight"));
}

TEST(Stan, TellsRstansMethodWithoutALineForIt) {
  const auto rstan = [](const std::string& title, const std::string& rest) {
    return Read(absl::StrCat("# ", title, "\n# stan_version_major=2\n", rest));
  };
  EXPECT_THAT(rstan("Point Estimate Generated by Stan", "lp__,x\n-1,2\n"),
              IsRefusedFor("not draws"));
  const auto advi = rstan("Sample generated by Stan (Variational Bayes)",
                          "lp__,x\n0,99\n0,1\n");
  ASSERT_EQ(Text(advi), "x | 1 | chains 1");
  EXPECT_EQ(advi->kind, RowKind::kIndependent);
  for (const char* warm_up : {"0,1,0,99\n", ""}) {
    const auto nuts = rstan(
        "Sample generated by Stan",
        absl::StrCat("# iter=3\n# warmup=1\n# save_warmup=1\n", kNuts, warm_up,
                     "# Adaptation terminated\n0,1,0,1\n0,1,0,2\n"));
    EXPECT_EQ(Text(nuts), "x | 1; 2 | chains 2");
    EXPECT_EQ(Notes(nuts), "");
  }
}

TEST(Stan, TellsPathfindersSinglePathsFromItsResampledDraws) {
  const auto read = [](const std::string& timing) {
    return Read(Stan({"method = pathfinder", "num_paths = 4",
                      "save_single_paths = true"},
                     "lp_approx__,lp__,x\n-1,-7,5\n# 0.1 seconds " + timing),
                {.reweight = true});
  };
  EXPECT_THAT(read("(Pathfinder)\n")->log_weights, ElementsAre(-6));
  EXPECT_THAT(read("(Pathfinders)\n# 0.1 seconds (PSIS)\n"),
              IsRefusedFor("twice"));
}

TEST(Stan, RefusesAnOptimisersIterates) {
  EXPECT_THAT(Read(Stan({"method = optimize"}, "lp__,x\n-2,1\n-1,2\n")),
              IsRefusedFor("not draws"));
}

TEST(Stan, WeighsAdviByItsDensitiesAndSkipsItsMean) {
  const std::string table =
      "lp__,log_p__,log_g__,x\n0,0,0,9\n0,-7,-1,1\n0,-inf,-2,2\n";
  for (const std::string& text :
       {Stan({"method = variational", "output_samples = 2"}, table), table}) {
    const auto weighted = Read(text, {.reweight = true});
    ASSERT_EQ(Text(weighted), "x | 1; 2 | chains 2");
    EXPECT_THAT(weighted->log_weights, ElementsAre(-6, -INFINITY));
    EXPECT_EQ(Notes(weighted), "");
    EXPECT_THAT(Read(text)->log_weights, testing::IsEmpty());
  }
}

TEST(Stan, WeighsLaplaceAndPathfinderThatWasNotResampled) {
  const std::string paths = "lp_approx__,lp__,x\n-1, -7, 5\n";
  for (const std::string& text : {
           Stan({"method = laplace"}, "log_p__,log_q__,x\n-7,-1,5\n"),
           Stan({"method = pathfinder", "num_paths = 1"}, paths),
           Stan({"method = pathfinder", "psis_resample = false"}, paths),
       }) {
    const auto sample = Read(text, {.reweight = true});
    ASSERT_EQ(Text(sample), "x | 5 | chains 1") << text;
    EXPECT_THAT(sample->log_weights, ElementsAre(-6)) << text;
  }
}

TEST(Stan, RefusesWeightsThatWouldBeWrong) {
  const std::string paths = "lp_approx__,lp__,x\n-1,-7,5\n";
  const std::string laplace = "log_p__,log_q__,x\nnan,-1,5\n";
  for (const auto& [text, words] : Cases{
           {Stan({"method = pathfinder", "num_paths = 4"}, paths), "twice"},
           {paths, "needs the log densities"},
           {Stan({"method = sample"}, "lp__,x\n0,1\n"), "the log densities"},
           {Stan({"method = laplace", "jacobian = 0"}, laplace), "Jacobian"},
           {Stan({"method = laplace", "calculate_lp = false"}, laplace),
            "calculate_lp=true"},
           {Stan({"method = laplace"}, laplace), "column log_p__"},
       }) {
    EXPECT_THAT(Read(text, {.reweight = true}), IsRefusedFor(words)) << text;
    EXPECT_EQ(Read(text).status(), absl::OkStatus()) << text;
  }
}

TEST(Stan, TellsTheKindOfRowsAndTheirDigits) {
  const auto read = [](const std::string& comments) {
    const SelectedDraws sample = Read(comments + "lp__,x\n0,1\n0,2\n").value();
    return std::pair(sample.kind, sample.significant_digits);
  };
  EXPECT_EQ(read(""), std::pair(RowKind::kChains, 0));
  EXPECT_EQ(read("# method = sample\n# sig_figs = -1 (Default)\n"),
            std::pair(RowKind::kChains, 6));
  EXPECT_EQ(read("# method = laplace\n# sig_figs = 8 (Default)\n"),
            std::pair(RowKind::kIndependent, 8));
  EXPECT_EQ(read("# method = pathfinder\n").first, RowKind::kResampled);
  EXPECT_EQ(read("# method = pathfinder\n# psis_resample = false\n").first,
            RowKind::kIndependent);
}

TEST(Stan, SaysWhenTheDigitsAreTooFewForWeights) {
  const auto read = [](const std::string& log_density) {
    return Read(
        "# method = laplace\nlog_p__,log_q__,x\n" + log_density + ",-0.5,1\n",
        {.reweight = true});
  };
  EXPECT_THAT(
      std::string(read("-1.23456e+06").status().message()),
      HasSubstr("steps of 10, so the weights would be mostly rounding error; "
                "run Stan with sig_figs=11"));
  EXPECT_THAT(read("-12345.6")->notes, ElementsAre(HasSubstr("sig_figs=9")));
  EXPECT_THAT(read("-1234.56")->notes, ElementsAre());
  EXPECT_THAT(read("-1234567.891")->notes, ElementsAre());
}

}  // namespace
}  // namespace localmass::io
