#include "core/sampler/march.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/sampler/limits.h"
#include "core/sampler/probes.h"
#include "core/sampler/robust.h"

namespace localmass::core {

namespace {

constexpr int kFirstFitRounds = 50;
constexpr int kFitRounds = 8;
constexpr int kMostTriesOfStep = 5;
constexpr int kMostSlicesToOneSide = 70;
// A step is tried again above the first strain, and ends the march above the
// second.
constexpr double kStrainToRetry = 1.5;
constexpr double kStrainToStop = 6;
constexpr double kMostRoundingInLevel = 0.02;
constexpr double kLogShareLeft = -7;
constexpr double kOptionalDepth = 200;

// The slices to one side. Its frames are in the order in which it meets them.
class March {
 public:
  March(const SliceAxis& axis, const FrameFitter& fitter, Side side,
        std::vector<Frame>& frames)
      : axis_(axis), fitter_(fitter), side_(side), frames_(frames) {
    if (frames.size() > 1)
      backward_ = axis.StretchBetween(frames.back(), frames.end()[-2]);
  }

  // Adds a frame, `step` away or nearer, and proposes the next step.
  bool Advance(double& step) {
    Frame next;
    FrameStretch backward;
    double strain = kInfinity;
    for (int tries = 0; tries < kMostTriesOfStep && strain >= kStrainToRetry;
         ++tries) {
      if (tries > 0) step *= std::max(0.25, 1 / strain);
      next = Predicted(frames_.back().place + Sign(side_) * step);
      fitter_.Fit(kFitRounds, next);
      backward = axis_.StretchBetween(next, frames_.back());
      strain = Strain(next, backward);
    }
    if (strain >= kStrainToStop || !(next.rounding < kMostRoundingInLevel) ||
        next.place == frames_.back().place) {
      return false;
    }
    frames_.push_back(std::move(next));
    backward_ = std::move(backward);
    step *= std::clamp(1 / strain, 0.6, 1.5);
    return true;
  }

  // Of the last frame's level, below the highest.
  double Depth() const {
    double peak = kLogZero;
    for (const Frame& frame : frames_) peak = std::max(peak, frame.Level());
    return peak - frames_.back().Level();
  }

  // Whether what lies ahead is a slight part of the mass past `goal`.
  bool HasPassed(double goal) const {
    double log_mass = kLogZero;
    int count = 0;
    for (size_t k = 1; k < frames_.size(); ++k) {
      if (Sign(side_) * (frames_[k].place - goal) < 0) continue;
      ++count;
      log_mass = LogAddExp(log_mass, frames_[k].Level() + std::log(StepTo(k)));
    }
    if (count < 3) return false;
    const double last = frames_.back().Level();
    const double decay =
        (frames_.end()[-2].Level() - last) / StepTo(frames_.size() - 1);
    return decay > 0 && last - std::log(decay) < log_mass + kLogShareLeft;
  }

  // A place far ahead that has more mass around it than the slices left out, as
  // the slab around a spike has.
  std::optional<double> MassFarAhead(double middle,
                                     GradientSource& source) const {
    constexpr int kDoublings = 24;
    const Frame& last = frames_.back();
    const double reach = last.place - middle;
    // Every point of the cloud is about as dense as any other.
    const Eigen::MatrixXd z = fitter_.cloud().leftCols(1);
    Frame moved{.center = last.PointsAt(z)};
    Eigen::MatrixXd points(moved.center.size(), kDoublings + 1);
    for (int k = 0; k <= kDoublings; ++k) {
      axis_.MoveTo(middle + std::ldexp(reach, k), moved);
      points.col(k) = moved.center;
    }
    const Eigen::VectorXd logs = source.At(points).logs;
    for (int k = kDoublings; k > 0; --k) {
      if (logs[k] + k * kLog2 > logs[0] + 1)
        return middle + std::ldexp(reach, k);
    }
    return std::nullopt;
  }

 private:
  double StepTo(size_t k) const {
    return std::abs(frames_[k].place - frames_[k - 1].place);
  }

  Frame Predicted(double place) const {
    if (frames_.size() > 1)
      return axis_.Carried(frames_.back(), frames_.end()[-2], backward_, place);
    Frame frame = frames_.back();
    axis_.MoveTo(place, frame);
    return frame;
  }

  // About 1 for the longest step over which neighbours still overlap, and the
  // levels can be interpolated.
  double Strain(const Frame& next, const FrameStretch& stretch) const {
    const Eigen::ArrayXd changes = next.cloud_logs - frames_.back().cloud_logs;
    if (!changes.allFinite() || !stretch.logs.allFinite()) return kInfinity;
    double miss = 0;
    if (frames_.size() > 2) {
      miss = next.Level();
      const auto last = absl::MakeConstSpan(frames_).last(3);
      for (const Frame& node : last) {
        double term = node.Level();
        for (const Frame& other : last) {
          if (&other != &node)
            term *= (next.place - other.place) / (node.place - other.place);
        }
        miss -= term;
      }
    }
    // On the line, a slice costs one gradient.
    const double tolerated_miss = stretch.logs.size() == 0 ? 0.02 : 0.3;
    return std::max(
        {std::cbrt(std::abs(miss) / tolerated_miss),
         std::sqrt((changes - changes.mean()).square().mean()) / 0.7,
         stretch.logs.size() == 0 ? 0
                                  : stretch.logs.cwiseAbs().maxCoeff() / 1.5,
         std::abs(changes.mean()) / (2 + Depth() / 2)});
  }

  const SliceAxis& axis_;
  const FrameFitter& fitter_;
  Side side_;
  std::vector<Frame>& frames_;
  FrameStretch backward_;  // From the last frame to the one before.
};

double FarthestPlace(absl::Span<const double> places, Side side,
                     double farthest) {
  for (const double place : places) {
    if (std::isfinite(place) && Sign(side) * (place - farthest) > 0)
      farthest = place;
  }
  return farthest;
}

}  // namespace

std::vector<Frame> MarchThroughSlices(const SliceAxis& axis,
                                      const FrameFitter& fitter,
                                      const Eigen::MatrixXd& typical,
                                      const SliceGoals& goals,
                                      GradientSource& source) {
  std::vector<Frame> frames = {
      axis.FrameAround(RowMedians(typical), RowSpreads(typical))};
  fitter.Fit(kFirstFitRounds, frames[0]);
  if (!std::isfinite(frames[0].Level())) return {};
  const double middle = frames[0].place;
  const double spread = RowSpreads(axis.PlacesOf(typical).transpose())[0];
  for (const Side side : {Side::kAbove, Side::kBelow}) {
    double goal = FarthestPlace(goals.places, side, middle);
    double optional_goal = FarthestPlace(goals.optional_places, side, goal);
    const double limit = side == Side::kAbove ? goals.highest : goals.lowest;
    March march(axis, fitter, side, frames);
    double step = spread / 2;
    for (int k = 0; k < kMostSlicesToOneSide && source.ok(); ++k) {
      const double room = Sign(side) * (limit - frames.back().place);
      if (room < step / 4) break;
      step = std::min(step, room);
      if (!march.Advance(step)) break;
      if (!march.HasPassed(march.Depth() > kOptionalDepth ? goal
                                                          : optional_goal))
        continue;
      const std::optional<double> farther = march.MassFarAhead(middle, source);
      if (!farther) break;
      goal = optional_goal = *farther;
    }
    std::ranges::reverse(frames);
  }
  if (frames.front().place > frames.back().place) std::ranges::reverse(frames);
  return frames;
}

bool RefineSlicesAt(double place, const SliceAxis& axis,
                    const FrameFitter& fitter, std::vector<Frame>& frames,
                    GradientSource& source) {
  constexpr double kLeastBump = 0.02;
  constexpr double kFinestShare = 1e-7;
  constexpr double kGrowth = 1.35;
  if (!(frames.front().place < place && place < frames.back().place))
    return true;
  const auto above = std::ranges::upper_bound(frames, place, {}, &Frame::place);
  const Frame& low = above[-1];
  const Frame& high = *above;
  const double spacing = high.place - low.place;
  const FrameStretch stretch = axis.StretchBetween(low, high);
  const Frame middle = axis.Carried(low, high, stretch, place);
  const Eigen::MatrixXd points = middle.PointsAt(fitter.cloud().leftCols(
      std::min<Eigen::Index>(fitter.cloud().cols(), 5)));
  const Eigen::VectorXd along = (high.center - low.center) / spacing;
  const double least = kLeastBump + 4 * std::max(low.rounding, high.rounding);
  double finest = spacing / 8;
  while (std::abs(BumpAt(points, finest * along, source)) > least) {
    finest /= 3;
    if (finest < kFinestShare * spacing) return false;
  }
  if (finest == spacing / 8) return true;

  // The last of the new steps is as long as the old ones.
  const double reach = spacing / (kGrowth - 1);
  const int count =
      static_cast<int>(std::log(reach / finest) / std::log(kGrowth));
  if (std::ssize(frames) + int64_t{2} * count + 1 > kMostSlices) return false;
  std::vector<Frame> refined;
  for (int k = -count; k <= count; ++k) {
    const double at =
        place + std::copysign(finest * (std::pow(kGrowth, std::abs(k)) - 1), k);
    if (at <= frames.front().place || at >= frames.back().place) continue;
    const auto next = std::ranges::upper_bound(frames, at, {}, &Frame::place);
    refined.push_back(axis.Carried(next[-1], *next,
                                   axis.StretchBetween(next[-1], *next), at));
    fitter.Fit(kFitRounds, refined.back());
    if (!std::isfinite(refined.back().Level())) return false;
  }
  const double from = refined.front().place - spacing / 3;
  const double to = refined.back().place + spacing / 3;
  for (Frame& frame : frames) {
    if (frame.place < from || frame.place > to)
      refined.push_back(std::move(frame));
  }
  std::ranges::sort(refined, {}, &Frame::place);
  frames = std::move(refined);
  return true;
}

LevelCurve RoughCurveOf(absl::Span<const Frame> frames) {
  std::vector<double> places;
  std::vector<double> levels;
  for (const Frame& frame : frames) {
    places.push_back(frame.place);
    levels.push_back(frame.Level());
  }
  return {std::move(places), std::move(levels), 2};
}

}  // namespace localmass::core
