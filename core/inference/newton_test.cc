// Newton's method and the search for modes, on densities that declare nothing.
#include "core/inference/newton.h"

#include <cmath>

#include "core/inference/mode_search.h"
#include "core/testing/black_box.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

class NewtonTest : public testing::Test {
 protected:
  Mode Maximise(const LogDensity& density, Values start,
                NewtonsMethod::Precision precision = NewtonsMethod::kExact) {
    NewtonsMethod newton(density, std::move(start), precision, work_);
    EXPECT_TRUE(newton.Run().value());
    if (precision == NewtonsMethod::kExact) {
      EXPECT_TRUE(newton.Conclude().ok());
    }
    return newton.mode();
  }

  Work& work() { return work_; }

 private:
  Context context_;
  Work work_{context_};
};

TEST_F(NewtonTest, FollowsANarrowValleyWithGradientsAlone) {
  const Mode mode = Maximise(Banana(0.05), {-1.2, 1});
  EXPECT_EQ(mode.kind, Mode::kRegular);
  EXPECT_NEAR(mode.point[0], 1, 1e-9);
  EXPECT_NEAR(mode.point[1], 1, 1e-9);
  EXPECT_NEAR(mode.shape.log_determinant, std::log(0.05), 1e-6);
}

TEST_F(NewtonTest, ARoughSearchEndsWithinAHundredthOfADeviation) {
  const Mode mode = Maximise(Banana(0.05), {-1.2, 1}, NewtonsMethod::kRough);
  EXPECT_EQ(mode.kind, Mode::kRegular);
  EXPECT_GT(mode.log_density, -1e-4);
}

TEST_F(NewtonTest, LeavesASaddle) {
  const BlackBox wells(2, [](absl::Span<const double> w, Values& gradient) {
    gradient = {4 * w[0] * (1 - w[0] * w[0]), -2 * w[1]};
    return -Square(w[0] * w[0] - 1) - w[1] * w[1];
  });
  EXPECT_NEAR(std::abs(Maximise(wells, {0, 0}).point[0]), 1, 1e-9);
}

TEST_F(NewtonTest, NamesTheCoordinatesOfARidge) {
  const BlackBox ridge(3, [](absl::Span<const double> w, Values& gradient) {
    gradient = {-w[0], w[2] - w[1], w[1] - w[2]};
    return -(Square(w[0]) + Square(w[1] - w[2])) / 2;
  });
  const Mode mode = Maximise(ridge, {1, 0.5, -0.5});
  EXPECT_EQ(mode.kind, Mode::kFlat);
  EXPECT_EQ(mode.culprits, (std::vector<size_t>{1, 2}));
}

TEST_F(NewtonTest, TellsALimitFromAMaximum) {
  const BlackBox rising(1, [](absl::Span<const double> w, Values& gradient) {
    gradient = {std::exp(-w[0])};
    return -std::exp(-w[0]);
  });
  EXPECT_EQ(Maximise(rising, {0}).kind, Mode::kRunaway);
}

TEST_F(NewtonTest, TheSearchFindsAMirrorModeThatNoStartLeadsTo) {
  const BlackBox wells(2, [](absl::Span<const double> w, Values& gradient) {
    const double x = w[0] * w[0] - 25;
    gradient = {-4 * w[0] * x, 3 - w[1]};
    return -x * x - Square(w[1] - 3) / 2;
  });
  Points starts(4, 2);
  starts.values = {4, 5, 6, 7, 1, 2, 3, 4};
  const ModeSearch search = FindModes(wells, starts, 4, work()).value();
  ASSERT_GE(search.modes.size(), 2);
  EXPECT_NEAR(search.modes[0].point[0] * search.modes[1].point[0], -25, 0.01);
}

}  // namespace

}  // namespace localmass::core
