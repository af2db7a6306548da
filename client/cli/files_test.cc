// Two files in one command, and the files that a command writes.

#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <random>

#include "absl/strings/str_cat.h"
#include "client/cli/testing.h"
#include "client/testing/folder.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Audit = v1::AuditCoordinatesResponse;

class Files : public client_testing::FolderTest {
 protected:
  // A table whose columns are unit normals around these means.
  std::string Draws(const std::string& header,
                    const std::vector<double>& means) {
    std::string text = header + "\n";
    std::normal_distribution<double> normal;
    for (int row = 0; row < 1500; ++row) {
      for (const double mean : means) {
        absl::StrAppend(&text, mean + normal(random_), ";");
      }
      text.back() = '\n';
    }
    return Write(absl::StrCat(++files_, ".csv"), text);
  }

 private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random_{1};
  int files_ = 0;
};

TEST_F(Files, AnAuditNamesAnElementAsTheTargetsFileDoes) {
  const Arguments audit = {"audit", Draws("b.1;b.2;b.3", {0, 10, 20}),
                           Draws("b[3];b[2]", {25, 10})};
  const auto response = Json<Audit>(audit);
  EXPECT_EQ(response.findings(0).name(), "b[2]");
  EXPECT_EQ(response.findings(0).label(), "b.3");
  EXPECT_EQ(response.findings(0).verdict(), v1::VERDICT_LOST);
  EXPECT_EQ(response.findings(1).verdict(), v1::VERDICT_KEPT);
  EXPECT_THAT(response.target_only(), ElementsAre("b.1"));
  EXPECT_THAT(Localmass(audit).out, HasSubstr(" b.3 "));
}

TEST_F(Files, ASelectionIsTheSameElementInBoth) {
  const std::string stan = Draws("b.1;b.2;Mu", {0, 10, 20});
  const std::string r = Draws("mu;b[1];b[2]", {20, 0, 10});
  for (const char* name : {"b[1]", "b.1", "b[0]", "MU"}) {
    for (const auto& [p, q] : {std::pair(stan, r), std::pair(r, stan)}) {
      EXPECT_EQ(Json<Audit>({"audit", p, q, "--select", name}).verdict(),
                v1::VERDICT_KEPT)
          << name;
    }
  }
  EXPECT_THAT(
      Localmass({"audit", stan, Draws("b[2]", {10}), "--select", "b.1"}).err,
      HasSubstr("lacks the element b.1"));
}

TEST_F(Files, RenameJoinsVariablesAndElementsInEitherDirection) {
  const std::string p = Draws("beta.1;beta.2;t[a];sigma", {0, 10, 20, 30});
  const std::string q = Draws("b[1];b[2];t[A];s", {0, 10, 20, 30});
  const std::string scalars = Draws("slope;alpha", {10, 0});
  const auto matched = [](const Arguments& arguments) {
    const auto response = Json<Audit>(arguments);
    EXPECT_EQ(response.verdict(), v1::VERDICT_KEPT);
    return response.findings_size();
  };
  EXPECT_EQ(matched({"audit", p, q, "--rename", "b=beta,t[A]=t[a]", "--rename",
                     "sigma=s"}),
            4);
  for (const char* name : {"b", "beta"}) {
    EXPECT_EQ(matched({"audit", p, q, "--rename", "b=beta", "--select", name}),
              2);
  }
  EXPECT_EQ(matched({"audit", q, scalars, "--rename", "alpha=b[1],b[2]=slope"}),
            2);
  EXPECT_THAT(Localmass({"audit", p, q}).err, HasSubstr("--rename"));
  EXPECT_THAT(Localmass({"audit", p, q, "--rename", "bb=beta"}).err,
              HasSubstr("no measure has \"bb\""));
  EXPECT_EQ(Localmass({"audit", p, q, "--rename", "b"}).code, 2);
}

TEST_F(Files, AComparisonGoesByNamesOrSaysThatItCannot) {
  const auto compare = [&](const std::string& approximation) {
    return Json<v1::ComputeReKlBoundsResponse>(
        {"compare",
         "normal {loc: [0, 9]} variables {name: 'a'} variables {name: 'b'}",
         "normal {loc: [9, 0] scale: [2, 1]}" + approximation, "--at", "0,9",
         "--radii", "1", "--norm", "max"});
  };
  const auto reordered = compare("variables {name: 'b'} variables {name: 'a'}");
  EXPECT_NEAR(reordered.balls(0).approximation().mass(),
              std::erf(std::sqrt(0.5)) * std::erf(std::sqrt(0.125)), 1e-12);
  EXPECT_EQ(
      compare("variables {name: 'b'} variables {name: 'c'}").warnings(0).code(),
      "UNMATCHED_VARIABLES");
}

TEST_F(Files, ACurveOfDrawsHasNoHoleWhereNoDrawReached) {
  const auto regime = [&](const std::string& measure, bool only_masses) {
    const Arguments mass = {"mass", measure, "--radii", "1e-6:1:30"};
    Arguments as_csv = mass;
    as_csv.insert(as_csv.end(), {"--format", "csv"});
    std::string curve = Localmass(as_csv).out;
    if (only_masses) {
      curve = "radius mass\n";
      const auto response = Json<v1::ComputeBallMassResponse>(mass);
      for (const v1::BallMass& ball : response.masses()) {
        absl::StrAppend(&curve, ball.radius(), " ", ball.mass(), "\n");
      }
    }
    return Json<v1::EstimateMassIndexResponse>({"index", "--curve",
                                                Write("curve.txt", curve),
                                                "--dimension", "1"})
        .regime();
  };
  EXPECT_THAT(Localmass({"index", "--dimension", "1", "--curve",
                         Write("decades.csv",
                               "radius,mass\n1e-4,0\n0.001,0.00025\n"
                               "0.01,0.00875\n0.1,0.082\n1,0.67525\n")})
                  .out,
              HasSubstr("undetermined"));
  using Index = v1::EstimateMassIndexResponse;
  for (const bool only_masses : {false, true}) {
    EXPECT_THAT(
        regime(Draws("x", {0}), only_masses),
        testing::AnyOf(Index::REGIME_POWER_LAW, Index::REGIME_UNDETERMINED));
    EXPECT_EQ(regime("uniform(0.001, 1)", only_masses), Index::REGIME_HOLE);
  }
}

TEST_F(Files, TheReportIsWrittenThoughTheOutputCannotBe) {
  std::istringstream in;
  std::ostream closed(nullptr);
  std::ostringstream err;
  EXPECT_EQ(cli::Run({"mass", "normal(0, 1)", "--report", Path("r.html")},
                     {in, closed, err, false}),
            1);
  EXPECT_GT(std::filesystem::file_size(Path("r.html")), 1000);
}

}  // namespace
}  // namespace localmass::cli
