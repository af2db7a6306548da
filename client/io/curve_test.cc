#include "client/io/curve.h"

#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "client/io/text.h"
#include "client/testing/matchers.h"

namespace localmass::io {
namespace {

using ::localmass::client_testing::IsProto;
using ::localmass::client_testing::IsRefused;
using ::testing::ElementsAre;

absl::StatusOr<v1::MassCurve> FromBytes(const std::string& bytes) {
  std::istringstream stream(bytes);
  const absl::StatusOr<std::string> text = ReadText(stream);
  if (!text.ok()) return text.status();
  std::vector<std::string> notes;
  return ParseCurveTable(*text, notes);
}

TEST(CurveTable, ReadsTheSameHoweverItWasSaved) {
  for (const char* bytes : {
           "log_radius,log_mass\n-1.5,-3\n-2,-4.25\n",
           "\xEF\xBB\xBFlog_radius,log_mass\r\n-1.5,-3\r\n-2,-4.25",
           "log_radius,log_mass\r-1.5,-3\r-2,-4.25\r",
           "log_mass\tlog_radius\n-3\t-1.5\n-4.25\t-2\n",
           "sep=;\nlog_radius;log_mass\n-1,5;-3\n-2;-4,25\n",
           "log_radius,log_mass\n\"-1,5\",-3\n-2,\"-4,25\"\n",
           ("Run 7, caf\xE9,\n,,\n Log Radius , LOG_MASS,\n-1.5 , "
            "-3,\n\n-2,-4.25,\n,,\n"),
           "\"\",\"log_radius\",\"log_mass\"\n\"1\",-1.5,-3\n\"2\",-2,-4.25\n",
           ("log_radius,note,log_mass\n\u22121.5,\"two,\nlines\",-3\n"
            "-2,,-425E-2\n"),
           "log_radius,mass,log_mass\n-1.5,0,-3\n-2,0,-4.25\n",
       }) {
    const auto curve = FromBytes(bytes);
    ASSERT_EQ(curve.status(), absl::OkStatus()) << bytes;
    EXPECT_THAT(*curve,
                IsProto("log_radii: [-1.5, -2] log_masses: [-3, -4.25]"))
        << bytes;
  }
}

TEST(CurveTable, TakesLogarithmsOfPlainColumns) {
  const auto curve = FromBytes("radius,mass\n0.5,0.25\n0.125,0\n");
  ASSERT_EQ(curve.status(), absl::OkStatus());
  EXPECT_THAT(curve->log_radii(), ElementsAre(std::log(0.5), std::log(0.125)));
  EXPECT_THAT(curve->log_masses(), ElementsAre(std::log(0.25), -INFINITY));
}

TEST(CurveTable, NamesWhatItCannotRead) {
  for (const auto& [bytes, words] :
       std::vector<std::pair<std::string, std::string>>{
           {"", "needs a header"},
           {"0.1,0.2\n", "needs a header"},
           {"radius,mass\r\n1,1\r\n\r\n0.5,NA\r\n",
            "line 4, column mass: the value is missing"},
           {"radius,mass\n1,nan\n", "the value is missing"},
           {"radius,mass\n1,50%\n", "is not a number"},
           {"radius,mass\n,1\n", "line 2, column radius: the value is missing"},
           {"radius,mass\n1\n", "line 2 has 1 values, but the header has 2"},
           {"radius,mass\n0,5,0,25\n", "line 2 has 4 values"},
           {"radius,mass,mass\n1,1,1\n", "2 columns are named mass"},
           {"radius,mass\n1,1e-400\n", "outside the range"},
           {"radius,mass\n1,-3\n", "name it log_mass"},
           {"radius\tlog_mass\n1\t-1,234\n2\t-900\n", "decimals or thousands"},
           {"radius;log_mass\n1;-1,5\n2;-1.234\n", "decimals or thousands"},
           {"radius,mass,note\n1,1,\"open\n2,1,x\n", "never closed"},
           {std::string("\xFF\xFEr\0a\0", 6), "save it as UTF-8"},
       }) {
    EXPECT_THAT(FromBytes(bytes), IsRefused(words)) << bytes;
  }
}

TEST(ReadCurve, NamesAFileThatItCannotOpen) {
  std::vector<std::string> notes;
  EXPECT_THAT(ReadCurve("absent.csv", notes),
              IsRefused("absent.csv: No such file"));
  EXPECT_THAT(ReadCurve("client", notes), IsRefused("client: Is a directory"));
}

}  // namespace
}  // namespace localmass::io
