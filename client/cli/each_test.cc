// mass --each, and the questions that go in parts.

#include <gmock/gmock.h>
#include <zip.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/testing.h"
#include "client/testing/folder.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::cli {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

constexpr char kTwoLayers[] =
    "normal {loc: [0, 0, 0, 1, 2, 3, 0] scale: 0.1} "
    "variables {name: 'w' shape: [2, 3]} variables {name: 'b'}";

double LogNormalMass(double loc, double scale, double radius) {
  const double unit = scale * std::sqrt(2.0);
  return std::log(
      (std::erfc((loc - radius) / unit) - std::erfc((loc + radius) / unit)) /
      2);
}

class EachBall : public client_testing::FolderTest {
 protected:
  struct Tensor {
    std::string type;
    std::vector<int> shape;
    std::string bytes;
  };

  static std::string Bytes(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  static std::vector<double> Doubles(const std::string& bytes) {
    std::vector<double> values(bytes.size() / sizeof(double));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  Tensor Saved(const std::string& name) const {
    const std::string file = Bytes(Path("out.safetensors"));
    uint64_t length = 0;
    std::memcpy(&length, file.data(), sizeof length);
    const auto entry = nlohmann::json::parse(file.substr(8, length)).at(name);
    const std::vector<size_t> ends = entry["data_offsets"];
    return {entry["dtype"], entry["shape"],
            file.substr(8 + length + ends[0], ends[1] - ends[0])};
  }

  // libzip checks the archive's structure, and the checksum at an entry's end.
  std::string Unzipped(const std::string& name) const {
    zip_t* archive = zip_open(Path("out.npz").c_str(), ZIP_CHECKCONS, nullptr);
    if (archive == nullptr) return "not an archive";
    std::string bytes(1 << 16, 0);
    zip_file_t* entry = zip_fopen(archive, name.c_str(), 0);
    bytes.resize(zip_fread(entry, bytes.data(), bytes.size()));
    char more = 0;
    EXPECT_EQ(zip_fread(entry, &more, 1), 0);
    zip_fclose(entry);
    zip_discard(archive);
    return bytes;
  }

  // Two layers of 20 x 30 weights. Weight i of each is normal(i / 1000, 0.01).
  std::string Network() const {
    nlohmann::json header;
    std::vector<double> values;
    for (const std::string name : {"a.mu", "a.sd", "b.mu", "b.sd"}) {
      header[name] = {
          {"dtype", "F64"},
          {"shape", {20, 30}},
          {"data_offsets", {8 * values.size(), 8 * (values.size() + 600)}}};
      for (int i = 0; i < 600; ++i)
        values.push_back(name.ends_with("mu") ? i / 1000.0 : 0.01);
    }
    const std::string text = header.dump();
    const uint64_t length = text.size();
    const std::string file =
        std::string(reinterpret_cast<const char*>(&length), 8) + text +
        std::string(reinterpret_cast<const char*>(values.data()),
                    8 * values.size());
    return Write("net.safetensors", file) + "#loc=*.mu,scale=*.sd";
  }

  // Of 400 draws of the four columns, 400, 200, 0 and 400 are within 0.5 of 0.
  std::string Table(const std::string& header) const {
    std::string text = header + "\n";
    for (int i = 0; i < 400; ++i) {
      const double u = (i * i * 7 + i * 13) % 401 / 1000.0;
      absl::StrAppend(&text, u, ";", i * 37 % 400 < 200 ? u : 1 + u, ";", 2 + u,
                      ";", -u, "\n");
    }
    return Write("run.csv", text);
  }

  static Outcome Each(const std::string& measure, const Arguments& flags) {
    Arguments arguments = {"mass", measure, "--each"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return Localmass(arguments);
  }
};

TEST_F(EachBall, SavesEachVariableInItsOwnShapeInBothFormats) {
  for (const char* name : {"out.safetensors", "out.npz"})
    ASSERT_EQ(Each(kTwoLayers, {"--radii", "0.2", "--save", Path(name)}).code,
              0);
  std::vector<double> expected;
  for (const double loc : {0, 0, 0, 1, 2, 3})
    expected.push_back(LogNormalMass(loc, 0.1, 0.2));
  const Tensor w = Saved("w");
  EXPECT_EQ(w.type, "F64");
  EXPECT_THAT(w.shape, ElementsAre(2, 3));
  EXPECT_THAT(Doubles(w.bytes), Pointwise(DoubleNear(1e-10), expected));
  EXPECT_THAT(Saved("b").shape, ElementsAre());
  EXPECT_THAT(Unzipped("w.npy"), AllOf(HasSubstr("'<f8'"), HasSubstr("(2, 3)"),
                                       testing::EndsWith("\n" + w.bytes)));
  EXPECT_THAT(Unzipped("b.npy"), HasSubstr("'shape': ()"));
}

TEST_F(EachBall, SeveralRadiiMakeALastAxisOfTheMask) {
  const Outcome outcome =
      Each(kTwoLayers, {"--radii", "1.5,0.01", "--threshold", "0.95", "--save",
                        Path("out.safetensors")});
  EXPECT_THAT(outcome.err, HasSubstr("True is near the center"));
  const Tensor w = Saved("w");
  EXPECT_EQ(w.type, "BOOL");
  EXPECT_THAT(w.shape, ElementsAre(2, 3, 2));
  EXPECT_THAT(w.bytes, ElementsAre(1, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0));
  EXPECT_THAT(Saved("b").bytes, ElementsAre(1, 0));
}

TEST_F(EachBall, GroupsAreSavedAsAVector) {
  const Outcome outcome =
      Each(kTwoLayers, {"--radii", "0.2", "--groups", "-1", "--norm", "max",
                        "--save", Path("out.safetensors")});
  EXPECT_THAT(outcome.out, HasSubstr("w[:,2]"));
  std::vector<double> expected;
  for (const double loc : {1, 2, 3})
    expected.push_back(LogNormalMass(0, 0.1, 0.2) +
                       LogNormalMass(loc, 0.1, 0.2));
  EXPECT_THAT(Saved("w").shape, ElementsAre(3));
  EXPECT_THAT(Doubles(Saved("w").bytes), Pointwise(DoubleNear(1e-9), expected));
  EXPECT_THAT(Each(kTwoLayers, {"--radii", "1", "--groups", "2"}).err,
              HasSubstr("no variable has an axis 2"));
}

TEST_F(EachBall, ANetworkHasALineForEachLayerInAnyNumberOfParts) {
  // The mass passes 0.95 where loc < 0.1 - 1.645 * 0.01.
  Arguments flags = {"--radii", "0.1",    "--threshold",
                     "0.95",    "--save", Path("out.npz")};
  const Outcome whole = Each(Network(), flags);
  EXPECT_THAT(whole.out, AllOf(ContainsRegex("a +20x30 +0.1 +600 +0.1675 +84 "),
                               ContainsRegex("total .* 1,200 +0.1675 +168 "),
                               Not(HasSubstr("a[0,0]"))));
  const std::string file = Bytes(Path("out.npz"));
  flags.insert(flags.end(), {"--max-request-size", "4KiB"});
  EXPECT_EQ(Each(Network(), flags).out, whole.out);
  EXPECT_EQ(Bytes(Path("out.npz")), file);
}

TEST_F(EachBall, AnIntervalThatHoldsTheThresholdIsUndecidedAndNotMasked) {
  const std::string run = Table("w.1.1;w.1.2;w.2.1;w.2.2");
  Arguments flags = {"--radii", "0.5",    "--threshold",
                     "0.49",    "--save", Path("out.safetensors")};
  EXPECT_THAT(Each(run, flags).out,
              AllOf(ContainsRegex("w.1.2 +0.5 +0.5 +\\[0.* 200 .* undecided\n"),
                    ContainsRegex("w.2.1 +0.5 +< 0.* no\n"),
                    HasSubstr("for 2 of 4 parameters, and undecided for 1")));
  EXPECT_THAT(Saved("w").bytes, ElementsAre(1, 0, 0, 1));

  flags.insert(flags.end(), {"--format", "csv"});
  const std::vector<std::string> rows =
      absl::StrSplit(Each(run, flags).out, '\n', absl::SkipEmpty());
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(rows[2], AllOf(testing::StartsWith("w,\"w[0,1]\",w.1.2,0.5,"),
                             testing::EndsWith(",false,undecided")));

  flags.back() = "json";
  const auto json = nlohmann::json::parse(Each(run, flags).out);
  EXPECT_EQ(json["drawsInside"][1], "200");
  EXPECT_EQ(json["counts"][0]["passed"][0], 2);
  EXPECT_EQ(json["counts"][0]["undecided"][0], 1);
}

TEST_F(EachBall, SelectionsAndGroupsKeepTheFilesNames) {
  const Arguments rows = {"--radii", "1", "--groups", "0"};
  EXPECT_THAT(Each("normal {loc: [0, 0, 0, 0]} variables {name: 't' shape: [2, "
                   "2] labels: ['t[a,x]', 't[a,y]', 't[b,x]', 't[b,y]']}",
                   rows)
                  .out,
              HasSubstr("t[b,:]"));
  // As --select would spell it, which counts from 0.
  EXPECT_THAT(Each(Table("t[1,1];t[1,2];t[2,1];t[2,2]"), rows).out,
              ContainsRegex("t\\[0,:\\][^\n]* 200 "));
  Each(Network(), {"--radii", "0.1", "--select", "a[3,:],b[0,7]", "--save",
                   Path("out.safetensors")});
  EXPECT_THAT(Saved("a[3,:]").shape, ElementsAre(30));
  EXPECT_NEAR(Doubles(Saved("a[3,:]").bytes)[5],
              LogNormalMass(0.095, 0.01, 0.1), 1e-12);
  EXPECT_THAT(Saved("b[0,7]").shape, ElementsAre());
}

TEST_F(EachBall, APosteriorAndACallGiveTheSameMasses) {
  using Response = v1::ComputeCoordinateMassesResponse;
  const auto called = Json<Response>(
      {"call", "ComputeCoordinateMasses"},
      R"({"measure": {"normal": {"loc": [1], "scale": [0.5]}}, "radii": [1]})");
  EXPECT_NEAR(called.log_masses(0), LogNormalMass(1, 0.5, 1), 1e-12);
  const auto posterior = Json<Response>(
      {"mass",
       ("posterior {prior {normal {}} factors {formula {log_likelihood: "
        "'4 * w - 1.5 * w^2' parameters: 'w'}}}"),
       "--each", "--radii", "1"});
  EXPECT_NEAR(posterior.log_masses(0), called.log_masses(0), 1e-8);
  EXPECT_NEAR(Json<Response>({"mass", "normal(1, 0.5)", "--each", "--radii",
                              "1", "--at", "mode"})
                  .log_masses(0),
              LogNormalMass(0, 0.5, 1), 1e-12);
}

TEST_F(EachBall, AFailureLeavesTheInputAndTheOldFile) {
  const std::string network = Network();
  const std::string before = Bytes(Path("net.safetensors"));
  std::filesystem::create_symlink("net.safetensors", Path("link.safetensors"));
  EXPECT_THAT(
      Each(network, {"--radii", "1", "--save", Path("link.safetensors")}).err,
      HasSubstr("would overwrite the input"));
  EXPECT_EQ(Bytes(Path("net.safetensors")), before);

  const std::string old = Write("out.npz", "old");
  EXPECT_EQ(Each("normal(0, -1)", {"--radii", "1", "--save", old}).code, 1);
  EXPECT_EQ(Bytes(old), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(Path("")), {}),
            3);
}

TEST_F(EachBall, RefusesFlagsThatMakeNoSense) {
  for (const Arguments& flags :
       std::vector<Arguments>{{},
                              {"--radii", "1", "--threshold", "95"},
                              {"--radii", "1", "--save", "run.csv"},
                              {"--radii", "1", "--pooled"},
                              {"--radii", "1", "--report", "page.html"},
                              {"--radii", "1", "--max-request-size", "2GiB"}}) {
    EXPECT_EQ(Each("normal(0, 1)", flags).code, 2);
  }
  EXPECT_EQ(Localmass({"mass", "normal(0, 1)", "--threshold", "0.5"}).code, 2);
  EXPECT_THAT(Each("normal(0, 1)", {"--radii", "1", "--dimension", "2000000",
                                    "--format", "json"})
                  .err,
              HasSubstr("use --save or --format csv"));
}

TEST_F(EachBall, AnUnnamedMeasureIsOneVector) {
  Each("atom {location: [0, 3]}",
       {"--radii", "1", "--save", Path("out.safetensors")});
  EXPECT_THAT(Doubles(Saved("w").bytes), ElementsAre(0, -INFINITY));
  EXPECT_THAT(Each("normal(0, 1)", {"--radii", "1", "--groups", "0"}).err,
              HasSubstr("--groups needs"));
  EXPECT_THAT(Each("normal(0, 1)",
                   {"--radii", "1,2,3", "--dimension", "9000000000000000000"})
                  .err,
              HasSubstr("would have over"));
}

TEST_F(EachBall, ALongCsvIsWholeAndAClosedOutputLosesNoFile) {
  const std::string measure =
      absl::StrCat("atom {} dimension: 500 variables {shape: 500 name: '",
                   std::string(4000, 'w'), "'}");
  Arguments arguments = {"mass", measure,    "--each", "--radii",
                         "1",    "--format", "csv"};
  const std::string csv = Localmass(arguments).out;
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 501);
  EXPECT_THAT(csv.substr(csv.size() - 99), HasSubstr("w[499],1,1,0,"));

  std::istringstream in;
  std::ostream closed(nullptr);
  std::ostringstream err;
  arguments.insert(arguments.end(), {"--save", Path("out.npz")});
  EXPECT_EQ(cli::Run(arguments, {in, closed, err, false}), 1);
  EXPECT_GT(std::filesystem::file_size(Path("out.npz")), 500 * 8);
}

TEST_F(EachBall, OnlyWorkThatSplitsMayPassTheLimitOnRequests) {
  const std::string network = Network();
  const auto with_limit = [](Arguments arguments) {
    arguments.insert(arguments.end(), {"--max-request-size", "4KiB"});
    return arguments;
  };
  const Arguments audit = {"audit", "normal(0, 0.1)", network, "--radius",
                           "0.1",   "--format",       "csv"};
  EXPECT_THAT(Localmass(audit).out, HasSubstr("lost"));
  EXPECT_EQ(Localmass(with_limit(audit)).out, Localmass(audit).out);
  EXPECT_NEAR(Json<v1::ComputeBallMassResponse>(
                  with_limit({"mass", network, "--pooled", "--radii", "0.1"}))
                  .masses(0)
                  .mass(),
              100.5 / 600, 1e-12);
  EXPECT_THAT(Localmass(with_limit({"mass", network, "--radii", "1"})).err,
              AllOf(HasSubstr("--select"), HasSubstr("--max-request-size")));
  // The reader refuses, and names its file, though the posterior comes second.
  EXPECT_THAT(
      Localmass(with_limit({"audit", network, "posterior {prior {normal {}}}"}))
          .err,
      AllOf(HasSubstr(network.substr(0, network.find('#'))),
            HasSubstr("--max-request-size")));
  EXPECT_EQ(Localmass(with_limit({"mass", network, "--select", "a[0,:]"})).code,
            0);
}

}  // namespace
}  // namespace localmass::cli
