#include "client/report/html/log_axis.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"

namespace localmass::report::html {
namespace {

using ::testing::ElementsAre;
using enum LogAxis::Direction;

Extent Between(double least, double greatest) {
  Extent extent;
  extent.Include(Reading::Exact(least));
  extent.Include(Reading::Exact(greatest));
  return extent;
}

std::vector<std::string> Labels(const Extent& extent) {
  std::vector<std::string> labels;
  for (const Tick& tick : LogAxis(extent, kRightward, 0, 400).Ticks())
    labels.push_back(tick.base + (tick.exponent.empty() ? "" : "^") +
                     tick.exponent);
  return labels;
}

// The natural logarithm of the number that a reader sees.
double Read(const Tick& tick) {
  if (tick.exponent.empty()) return std::log(std::stod(tick.base));
  const double multiple = tick.base == "10" ? 1 : std::stod(tick.base);
  return std::log(multiple) +
         std::numbers::ln10 *
             std::stod(absl::StrReplaceAll(tick.exponent, {{"−", "-"}}));
}

TEST(LogAxisTest, LabelsRoundValues) {
  EXPECT_THAT(Labels(Between(std::log(0.1), 0)),
              ElementsAre("0.1", "0.2", "0.5", "1"));
  EXPECT_THAT(
      Labels(Between(std::log(1e-6), 0)),
      ElementsAre("10^−6", "10^−5", "10^−4", "10^−3", "10^−2", "10^−1", "1"));
}

TEST(LogAxisTest, HasTwoTrueTicksAtEveryMagnitudeAndWidth) {
  for (const double size :
       {0.0, 0.4, 3.0, 750.0, 1.23e5, 2.2e9, 2.4e9, 5e19, 8e307}) {
    for (const double width :
         {0.0, 1e-15, 1.0, 2.9, 4.4, 6.1, 9.3, 30.0, 1e4, size / 7, size}) {
      for (const LogAxis& axis :
           {LogAxis(Between(-size - width, -size), kRightward, 12, 298),
            LogAxis(Between(size, size + width), kUpward, 274, 4),
            LogAxis(Between(-size, width), kRightward, 12, 298)}) {
        SCOPED_TRACE(testing::Message() << size << ", " << width);
        const std::vector<Tick> ticks = axis.Ticks();
        EXPECT_GE(ticks.size(), 2);
        for (const Tick& tick : ticks) {
          EXPECT_NEAR(axis.Position(Read(tick)), tick.position, 0.01);
          EXPECT_GT(tick.position, 4);
          EXPECT_LT(tick.position, 298);
        }
      }
    }
  }
}

TEST(LogAxisTest, DoesNotMagnifyRoundingError) {
  const LogAxis axis(Between(-1e-12, 1e-12), kUpward, 300, 0);
  EXPECT_NEAR(axis.Position(-1e-12), axis.Position(1e-12), 0.01);
}

TEST(LogAxisTest, StopsAProbabilityAtOne) {
  Extent extent = Between(std::log(0.9), 0);
  extent.is_probability = true;
  EXPECT_THAT(Labels(extent), ElementsAre("0.2", "0.5", "1"));
}

TEST(LogAxisTest, KeepsZeroAndInfinityOffTheScale) {
  Extent extent = Between(-kInfinity, kInfinity);
  EXPECT_THAT(Labels(extent), ElementsAre("0", "∞"));

  extent.Include({0, -1e300, 1e300});
  const LogAxis axis(extent, kUpward, 300, 0);
  ASSERT_EQ(axis.Breaks().size(), 2);
  EXPECT_GT(axis.Position(-kInfinity), axis.Breaks()[0]);
  EXPECT_LT(axis.Position(-1e300), axis.Breaks()[0]);
  EXPECT_GT(axis.Position(1e300), axis.Breaks()[1]);
  EXPECT_LT(axis.Position(kInfinity), axis.Breaks()[1]);
}

TEST(LogAxisTest, DoesNotTakeABoundForZero) {
  Extent extent;
  extent.Include({-kInfinity, -kInfinity, -5});
  extent.Include({-kInfinity, -kInfinity, kInfinity});
  extent.Include(Reading::Absent());
  EXPECT_FALSE(extent.has_zero || extent.has_infinity);
  EXPECT_EQ(extent.least, -5);
}

}  // namespace
}  // namespace localmass::report::html
