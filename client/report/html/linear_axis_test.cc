#include "client/report/html/linear_axis.h"

#include <gtest/gtest.h>

#include <utility>

#include "absl/strings/str_replace.h"

namespace localmass::report::html {
namespace {

TEST(LinearAxis, LabelsAnyRangeTrulyAndWithinItsEnds) {
  for (const auto& [least, greatest] :
       std::vector<std::pair<double, double>>{{0, 0},
                                              {0, 1},
                                              {-3.7, 12},
                                              {5, 5},
                                              {-1234567.1, -1234567},
                                              {1e-200, 3e-200},
                                              {-1e200, 1e200},
                                              {0.99, 1.93}}) {
    const LinearAxis axis({.least = least, .greatest = greatest},
                          PlotAxis::Direction::kRightward, 0, 360);
    EXPECT_GT(axis.Position(least), 0);
    EXPECT_LT(axis.Position(greatest), 360);
    EXPECT_GE(axis.Ticks().size(), 2) << least;
    double edge = 0;
    for (const Tick& tick : axis.Ticks()) {
      const double value =
          std::stod(absl::StrReplaceAll(tick.base, {{"−", "-"}}));
      EXPECT_NEAR(axis.Position(value), tick.position, 0.01) << tick.base;
      EXPECT_GE(tick.position - tick.LabelWidth() / 2, edge) << tick.base;
      edge = tick.position + tick.LabelWidth() / 2;
    }
    EXPECT_LE(edge, 360);
  }
}

}  // namespace
}  // namespace localmass::report::html
