#include <netcdf.h>
#include <zip.h>

#include <cmath>
#include <map>
#include <numeric>
#include <sstream>
#include <utility>

#include "client/io/draws/arviz.h"
#include "client/io/draws/numpy.h"
#include "client/io/draws/testing.h"

namespace localmass::io {
namespace {

using ::testing::HasSubstr;

std::vector<double> UpTo(int count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

std::string Npy(const std::string& type, const std::string& shape,
                const std::string& data, const char* fortran_order = "False") {
  const std::string header =
      absl::StrCat("{'descr': '", type, "', 'fortran_order': ", fortran_order,
                   ", 'shape': ", shape, ", }   \n");
  return "\x93NUMPY" +
         Bytes<uint16_t>({1, static_cast<uint16_t>(header.size())}) + header +
         data;
}

TEST(Npy, ReadsEveryKindOfRealNumber) {
  for (const auto& [type, data] : std::map<std::string, std::string>{
           {"<f8", Bytes<double>({-2, 3})},
           {"<f4", Bytes<float>({-2, 3})},
           {"<f2", Bytes<uint16_t>({0xC000, 0x4200})},
           {">f4", Bytes<uint8_t>({0xC0, 0, 0, 0, 0x40, 0x40, 0, 0})},
           {"<i8", Bytes<int64_t>({-2, 3})},
           {"<i4", Bytes<int32_t>({-2, 3})},
           {">i2", Bytes<uint8_t>({0xFF, 0xFE, 0, 3})},
           {"|i1", Bytes<int8_t>({-2, 3})},
       }) {
    EXPECT_EQ(Text(ParseNpyDraws(Npy(type, "(2,)", data), "", {})),
              " | -2; 3 | chains 2")
        << type;
  }
}

TEST(Npy, IsToldWhetherAShortFirstAxisIsTheChains) {
  const std::string file = Npy("<f8", "(2, 3)", Bytes(UpTo(6)));
  EXPECT_THAT(ParseNpyDraws(file, "", {}), IsRefusedFor("#chains or #draws"));
  EXPECT_EQ(Text(ParseNpyDraws(file, "draws", {})),
            "(3) | 1 2 3; 4 5 6 | chains 2");
  EXPECT_EQ(Text(ParseNpyDraws(file, "chains", {})),
            " | 1; 2; 3; 4; 5; 6 | chains 3 3");
  EXPECT_THAT(ParseNpyDraws(file, "mu", {}), IsRefusedFor("draws or chains"));
}

TEST(Npy, TakesDrawsBeforeChainsAndNotesAnUnlikelyOrder) {
  const std::string file = Npy("<f8", "(3, 2, 1)", Bytes(UpTo(6)));
  const auto declared = ParseNpyDraws(file, "draws,chains", {});
  EXPECT_EQ(Text(declared), "(1) | 1; 3; 5; 2; 4; 6 | chains 3 3");
  EXPECT_EQ(Notes(declared), "");
  for (const char* axes : {"", "chains"}) {
    EXPECT_THAT(Notes(ParseNpyDraws(file, axes, {})),
                HasSubstr("#draws,chains"));
  }
  EXPECT_EQ(Notes(ParseNpyDraws(file, "draws", {})), "");
  EXPECT_THAT(Notes(ParseNpyDraws(Npy("<f8", "(2, 3)", Bytes(UpTo(6))),
                                  "draws,chains", {})),
              HasSubstr("write #chains"));
}

TEST(Npy, ReordersFortranArrays) {
  EXPECT_EQ(Text(ParseNpyDraws(Npy("<f8", "(2, 2, 3)", Bytes(UpTo(12)), "True"),
                               "", {})),
            "(2, 3) | 1 5 9 3 7 11; 2 6 10 4 8 12 | chains 2");
}

TEST(Npy, SlicesEitherOrderOfStorage) {
  const auto slice = [](const char* fortran_order) {
    return Text(
        ParseNpyDraws(Npy("<f8", "(2, 2, 3)", Bytes(UpTo(12)), fortran_order),
                      "", {.select = "[1,::2],[0,1]"}));
  };
  EXPECT_EQ(slice("False"), "[1,::2](2) [0,1] | 4 6 2; 10 12 8 | chains 2");
  EXPECT_EQ(slice("True"), "[1,::2](2) [0,1] | 3 11 5; 4 12 6 | chains 2");
}

TEST(Npy, ReadsAChainThatIsLongerThanABand) {
  constexpr int64_t kColumns = 2000;
  const int64_t draws = DrawStore::RowsInBand(kColumns) + 3;
  std::string data;
  for (int64_t row = 0; row < 2 * draws; ++row)
    data.append(kColumns, static_cast<char>(row % 101));
  const auto sample = ParseNpyDraws(
      Npy("|u1", ShapeText({2, draws, kColumns}), data), "chains", {});
  ASSERT_EQ(sample.status(), absl::OkStatus());
  ASSERT_EQ(sample->values.rows(), 2 * draws);
  std::vector<double> last(2 * draws);
  ASSERT_TRUE(sample->values.Read({{kColumns - 1, 1}}, last.data()).ok());
  for (int64_t row = 0; row < 2 * draws; ++row) ASSERT_EQ(last[row], row % 101);
}

TEST(Npy, NamesWhatItCannotRead) {
  const std::string two = Bytes(UpTo(2));
  for (const auto& [file, words] : std::map<std::string, std::string>{
           {"mu,tau\n1,2\n3,4\n", "not an array"},
           {Npy("<f8", "(2,)", two).substr(0, 20), "cut short"},
           {Npy("<f8", "(3,)", two), "cut short"},
           {Npy("<f8", "(1,)", two), "more appended"},
           {Npy("<f8", "(4294967296, 4294967296)", ""), "cut short"},
           {Npy("<f8", "(-2,)", two), "damaged"},
           {Npy("<f8", "(0,)", ""), "no draws"},
           {Npy("<f8", "()", Bytes(UpTo(1))), "no axis of draws"},
           {Npy("|O", "(2,)", two), "save a plain array"},
           {Npy("<c16", "(1,)", two), "save a plain array"},
           {Npy("<f8", "(2, 2)", Bytes<double>({1, 2, NAN, 4})),
            "draw 1, [0]: the value is missing"},
       }) {
    EXPECT_THAT(ParseNpyDraws(file, "", {}), IsRefusedFor(words));
  }
}

class Npz : public FolderTest {
 protected:
  std::string Archive(const std::map<std::string, std::string>& arrays,
                      int compression = ZIP_CM_DEFLATE) {
    zip_t* archive =
        zip_open(Path("a.npz").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : arrays) {
      zip_set_file_compression(
          archive,
          zip_file_add(
              archive, (name + ".npy").c_str(),
              zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0),
          compression, 0);
    }
    EXPECT_EQ(zip_close(archive), 0);
    std::ostringstream bytes;
    bytes << std::ifstream(Path("a.npz"), std::ios::binary).rdbuf();
    return bytes.str();
  }
};

TEST_F(Npz, ReadsTheSelectedArraysAsVariables) {
  const std::string file =
      Archive({{"mu", Npy("<f4", "(2,)", Bytes<float>({7, 8}))},
               {"w", Npy("<f8", "(2, 2)", Bytes(UpTo(4)))},
               {"x", Npy("<f8", "(3,)", Bytes(UpTo(3)))},
               {"y", Npy("|O", "(2,)", "pickle")}});
  EXPECT_EQ(Text(ParseNpzDraws(file, "", {.select = "w[1],mu,w[0]"})),
            "w[1] mu w[0] | 2 7 1; 4 8 3 | chains 2");
  EXPECT_THAT(ParseNpzDraws(file, "", {}), IsRefusedFor("x has the shape (3)"));
  EXPECT_THAT(ParseNpzDraws(file, "", {.select = "y"}),
              IsRefusedFor("\"y\": its type is \"|O\""));
}

TEST_F(Npz, KeepsEachWeightWithItsDraw) {
  const std::string file =
      Archive({{"logwt", Npy("<f8", "(2, 2)", Bytes<double>({-1, -2, -3, -4}))},
               {"mu", Npy("<f8", "(2, 2)", Bytes(UpTo(4)))}});
  const auto sample = ParseNpzDraws(file, "draws,chains", {});
  ASSERT_EQ(Text(sample), "mu | 1; 3; 2; 4 | chains 2 2");
  EXPECT_THAT(sample->log_weights, testing::ElementsAre(-1, -3, -2, -4));
  EXPECT_THAT(ParseNpzDraws(file, "chains", {.select = "logwt"})->log_weights,
              testing::IsEmpty());
}

TEST_F(Npz, RefusesDamageAndForgedSizes) {
  std::string file =
      Archive({{"mu", Npy("<f8", "(4000,)", Bytes(UpTo(4000)))}}, ZIP_CM_STORE);
  EXPECT_THAT(ParseNpzDraws(file.substr(0, 999), "", {}),
              IsRefusedFor("not a whole archive"));
  file[30000] ^= 1;
  EXPECT_THAT(ParseNpzDraws(file, "", {}), IsRefusedFor("CRC"));
  for (const int compression : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    EXPECT_THAT(ParseNpzDraws(Archive({{"mu", Npy("<f8", "(9999999999,)", "")}},
                                      compression),
                              "", {}),
                IsRefusedFor("cut short"));
  }
}

TEST_F(Npz, ServesAsACheckpoint) {
  for (const int compression : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    Archive({{"w.mean", Npy("<f8", "(2, 3)", Bytes(UpTo(6)))},
             {"w.sd", Npy("<f8", "(2, 3)", Bytes(UpTo(6)), "True")}},
            compression);
    const v1::LocationScale normal =
        MeasureOf(ReadDraws(Path("a.npz#loc=*.mean,scale=*.sd"),
                            {.select = "w[:,1:]"}))
            .normal();
    EXPECT_THAT(normal.loc(), testing::ElementsAre(2, 3, 5, 6));
    EXPECT_THAT(normal.scale(), testing::ElementsAre(3, 5, 4, 6));
  }
}

class Arviz : public FolderTest {
 protected:
  void SetUp() override {
    FolderTest::SetUp();
    ASSERT_EQ(nc_create(Path("run.nc").c_str(), NC_NETCDF4, &file_), NC_NOERR);
  }

  int root() const { return file_; }
  int Group(const char* name) const {
    int group = 0;
    EXPECT_EQ(nc_def_grp(file_, name, &group), NC_NOERR);
    return group;
  }

  static int Add(int group, const char* name,
                 const std::vector<std::pair<const char*, size_t>>& axes,
                 const std::vector<double>& values, nc_type type = NC_DOUBLE) {
    std::vector<int> dimensions;
    for (const auto& [axis, extent] : axes) {
      int& dimension = dimensions.emplace_back();
      if (nc_inq_dimid(group, axis, &dimension) == NC_NOERR) continue;
      EXPECT_EQ(nc_def_dim(group, axis, extent, &dimension), NC_NOERR);
    }
    int id = 0;
    EXPECT_EQ(nc_def_var(group, name, type, static_cast<int>(axes.size()),
                         dimensions.data(), &id),
              NC_NOERR);
    if (!values.empty()) {
      EXPECT_EQ(nc_put_var_double(group, id, values.data()), NC_NOERR);
    }
    return id;
  }

  absl::StatusOr<SelectedDraws> Read(const std::string& group = "",
                                     const DrawsOptions& options = {}) {
    if (file_ != 0) nc_close(std::exchange(file_, 0));
    return ReadArvizDraws(Path("run.nc"), group, options);
  }

 private:
  int file_ = 0;
};

TEST_F(Arviz, ReadsThePosteriorOrANamedGroup) {
  const int posterior = Group("posterior");
  Add(posterior, "chain", {{"chain", 2}}, {0, 1}, NC_INT64);
  Add(posterior, "draw", {{"draw", 2}}, {0, 1}, NC_INT64);
  Add(posterior, "mu", {{"chain", 2}, {"draw", 2}}, {9, 8, 7, 6}, NC_FLOAT);
  Add(posterior, "w", {{"chain", 2}, {"draw", 2}, {"school", 2}}, UpTo(8));
  Add(Group("prior"), "mu", {{"chain", 1}, {"draw", 3}}, UpTo(3));
  Add(Group("sample_stats"), "diverging", {{"chain", 2}, {"draw", 2}},
      {0, 1, 0, 0}, NC_BYTE);
  Add(Group("observed_data"), "y", {{"school", 2}}, UpTo(2));

  EXPECT_EQ(Text(Read()), "mu w(2) | 9 1 2; 8 3 4; 7 5 6; 6 7 8 | chains 2 2");
  EXPECT_THAT(Notes(Read()), HasSubstr("1 of 4 transitions diverged"));
  EXPECT_EQ(Text(Read("", {.select = "w.2"})),
            "w[1] | 2; 4; 6; 8 | chains 2 2");
  EXPECT_EQ(Text(Read("prior")), "mu | 1; 2; 3 | chains 3");
  EXPECT_EQ(Notes(Read("prior")), "");
  EXPECT_THAT(Read("observed_data"), IsRefusedFor("no draws"));
  EXPECT_THAT(Read("priors"), IsRefusedFor("one of posterior, prior, sample"));
}

TEST_F(Arviz, FindsTheAxesByName) {
  Add(root(), "w", {{"k", 2}, {"draw", 3}, {"chain", 2}}, UpTo(12));
  EXPECT_EQ(Text(Read()),
            "w(2) | 1 7; 3 9; 5 11; 2 8; 4 10; 6 12 | chains 3 3");
}

TEST_F(Arviz, UnpacksValuesAndKnowsThoseNeverWritten) {
  const int id = Add(root(), "x", {{"chain", 2}, {"draw", 2}}, {}, NC_SHORT);
  for (const auto& [name, value] : std::map<std::string, double>{
           {"_FillValue", -1}, {"scale_factor", 2}, {"add_offset", 10}}) {
    ASSERT_EQ(nc_put_att_double(root(), id, name.c_str(), NC_SHORT, 1, &value),
              NC_NOERR);
  }
  const std::vector<double> values = {1, 2, 3, -1};
  ASSERT_EQ(nc_put_var_double(root(), id, values.data()), NC_NOERR);
  Add(root(), "y", {{"chain", 2}, {"draw", 2}}, {}, NC_FLOAT);

  EXPECT_THAT(Read("", {.select = "x"}),
              IsRefusedFor("chain 1, draw 1, x: the value is missing"));
  EXPECT_EQ(Text(Read("", {.select = "x", .drop_missing = true})),
            "x | 12; 14; 16 | chains 2 1");
  EXPECT_THAT(Read("", {.select = "y"}), IsRefusedFor("missing"));
}

TEST_F(Arviz, RefusesWhatIsTooLargeOrNotNumbers) {
  Add(root(), "x", {{"draw", 2}}, UpTo(2));
  Add(root(), "big", {{"draw", 2}, {"a", 1 << 20}, {"b", 1 << 20}}, {});
  Add(root(), "label", {{"draw", 2}}, {}, NC_STRING);
  EXPECT_THAT(Read(), IsRefusedFor("limit"));
  EXPECT_THAT(Read("", {.select = "big[0,0]"}), IsRefusedFor("is missing"));
  EXPECT_TRUE(absl::IsResourceExhausted(
      Read("", {.select = "big[0,:]", .max_numbers = 1000}).status()));
  EXPECT_THAT(Read("", {.select = "label"}), IsRefusedFor("real numbers"));
  EXPECT_EQ(Text(Read("", {.select = "x"})), "x | 1; 2 | chains 2");

  std::filesystem::resize_file(Path("run.nc"), 300);
  EXPECT_THAT(Read(), IsRefusedFor("cannot be read as netCDF"));
}

TEST_F(Arviz, LabelsElementsSoThatEachLabelSelectsItsOwn) {
  std::vector<const char*> schools = {"Choate", "a, b"};
  nc_put_var_string(root(),
                    Add(root(), "school", {{"school", 2}}, {}, NC_STRING),
                    schools.data());
  Add(root(), "k", {{"k", 2}}, {1, 2}, NC_INT64);
  Add(root(), "year", {{"year", 2}}, {2001, 1999}, NC_INT64);
  Add(root(), "dose", {{"dose", 2}}, {0.1, 20}, NC_FLOAT);
  Add(root(), "twice", {{"twice", 2}}, {7, 7}, NC_INT64);
  const std::string units = "days since 2020-02-28 00:00:00";
  nc_put_att_text(root(), Add(root(), "day", {{"day", 2}}, {0, 2}, NC_INT64),
                  "units", units.size(), units.data());
  for (const auto& [name, axis] :
       std::map<std::string, const char*>{{"a", "school"},
                                          {"b", "k"},
                                          {"c", "year"},
                                          {"d", "dose"},
                                          {"e", "twice"},
                                          {"f", "day"}}) {
    Add(root(), name.c_str(), {{"draw", 1}, {axis, 2}}, UpTo(2));
  }
  const auto all = Read();
  ASSERT_EQ(all.status(), absl::OkStatus());
  std::vector<std::string> labels;
  for (const Variable& variable : all->variables) {
    for (size_t i = 0; i < variable.labels.size(); ++i) {
      labels.push_back(variable.labels[i]);
      EXPECT_EQ(
          Text(Read("", {.select = labels.back()})),
          absl::StrCat(variable.name, "[", i, "] | ", i + 1, " | chains 1"));
    }
  }
  EXPECT_EQ(absl::StrJoin(labels, " "),
            "a[Choate] a['a, b'] b['1'] b['2'] c[2001] c[1999] d[0.1] d[20] "
            "f[2020-02-28] f[2020-03-01]");
  EXPECT_THAT(Notes(all), HasSubstr("labels of twice repeat"));
  const auto by_position = Read("", {.select = "b[1]"});
  EXPECT_EQ(Text(by_position), "b[1] | 2 | chains 1");
  EXPECT_THAT(Notes(by_position), HasSubstr("is the element b['2']"));
}

TEST_F(Arviz, SlicesByLabelAndFollowsAnEarlierFilesSlice) {
  const auto add =
      [&](const char* group_name, std::vector<const char*> schools,
          const std::vector<std::pair<const char*, size_t>>& axes) {
        const int group = Group(group_name);
        nc_put_var_string(group,
                          Add(group, "school", {{"school", 2}}, {}, NC_STRING),
                          schools.data());
        Add(group, "w", axes, UpTo(6));
      };
  add("posterior", {"A", "B"}, {{"draw", 1}, {"school", 2}, {"k", 3}});
  add("prior", {"B", "A"}, {{"k", 3}, {"school", 2}, {"draw", 1}});
  NameHistory history;
  const DrawsOptions options{.select = "w[B,::2]", .history = &history};
  EXPECT_EQ(Text(Read("", options)), "w[B,::2](2) | 4 6 | chains 1");
  EXPECT_EQ(Text(Read("prior", options)), "w[B,::2](2) | 1 5 | chains 1");
}

TEST_F(Arviz, UnstacksWhatExtractStacked) {
  Add(root(), "chain", {{"sample", 3}}, {1, 0, 0}, NC_INT64);
  Add(root(), "draw", {{"sample", 3}}, {4, 9, 2}, NC_INT64);
  Add(root(), "w", {{"i", 2}, {"sample", 3}}, UpTo(6));
  EXPECT_EQ(Text(Read()), "w(2) | 3 6; 2 5; 1 4 | chains 2 1");
}

}  // namespace
}  // namespace localmass::io
