#include "core/sampler/slices.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/inference/eigen_views.h"
#include "core/sampler/limits.h"
#include "core/sampler/probes.h"
#include "core/sampler/scouts.h"
#include "core/sampler/slice_chains.h"
#include "core/sampler/slice_draws.h"

namespace localmass::core {

namespace {

constexpr int kSliceRunLength = 60;
constexpr int kRepeatedRunLength = 300;
constexpr size_t kFewestSlices = 6;
constexpr double kMostSliceRHat = 1.2;
constexpr double kLeastOverlap = 0.3;
// Of one slice's moves, and of all, by the slices' masses.
constexpr double kMostDivergentInSlice = 0.01;
constexpr double kMostDivergentInBulk = 0.001;
// A rival this far below a slice's level does not count.
constexpr double kLogShareOfRival = -5;
// Of the mass, past the last slices. A reading counts it as error, but draws
// just lack it.
constexpr double kMostShareUntrusted = 0.01;
constexpr double kMostShareOutOfReach = 0.05;

// The log ratio of two neighbours' masses, by Bennett's acceptance ratio.
struct SliceJoin {
  // Without each chain, and last with all.
  Eigen::RowVectorXd log_ratios;
  double overlap = 0;  // 1 for equal laws of z.
};

SliceJoin JoinSlices(const Eigen::ArrayXXd& up, const Eigen::ArrayXXd& down,
                     double guess) {
  Eigen::ArrayXd balances;
  double slope = 0;
  double log_ratio = guess;
  for (int round = 0; round < 30; ++round) {
    const Eigen::ArrayXXd a = 1 / (1 + (log_ratio - up).exp());
    const Eigen::ArrayXXd b = 1 / (1 + (-log_ratio - down).exp());
    balances = (a - b).rowwise().mean();
    slope = (a * (1 - a) + b * (1 - b)).mean();
    if (!(slope > 0))
      return {Eigen::RowVectorXd::Constant(kChainsInSlice + 1, guess)};
    const double change = std::clamp(balances.mean() / slope, -2.0, 2.0);
    log_ratio += change;
    if (std::abs(change) < 1e-9) break;
  }
  SliceJoin join{Eigen::RowVectorXd::Constant(kChainsInSlice + 1, log_ratio),
                 2 * slope};
  join.log_ratios.head(kChainsInSlice) -=
      balances.matrix().transpose() / (slope * (kChainsInSlice - 1));
  return join;
}

// The share of the mass that each slice stands for.
Eigen::VectorXd SharesOfSlices(absl::Span<const Frame> frames,
                               const Eigen::VectorXd& levels) {
  Eigen::VectorXd shares = (levels.array() - levels.maxCoeff()).exp();
  const Eigen::Index last = shares.size() - 1;
  for (Eigen::Index k = 0; k <= last; ++k)
    shares[k] *= frames[std::min(k + 1, last)].place -
                 frames[std::max<Eigen::Index>(k - 1, 0)].place;
  return shares / shares.sum();
}

bool HasEvenWeights(const std::vector<double>& log_weights) {
  constexpr double kLeastEffectiveShare = 0.15;
  const Eigen::ArrayXd logs = AsVector(log_weights);
  const Eigen::ArrayXd weights = (logs - logs.maxCoeff()).exp();
  return Square(weights.mean()) >
         kLeastEffectiveShare * weights.square().mean();
}

class Slicer {
 public:
  Slicer(const SliceAxis& axis, const FrameFitter& fitter,
         std::vector<Frame> frames, GradientSource& source)
      : axis_(axis),
        fitter_(fitter),
        frames_(std::move(frames)),
        source_(source),
        frame_levels_(std::ssize(frames_)),
        has_rival_(frames_.size()) {
    std::ranges::transform(frames_, frame_levels_.begin(), &Frame::Level);
    const Eigen::Index pairs = frame_levels_.size() - 1;
    Eigen::MatrixXd points(frames_[0].center.size(), pairs + 1);
    Eigen::VectorXd roundings(pairs + 1);
    for (Eigen::Index k = 0; k <= pairs; ++k) {
      points.col(k) = frames_[k].PointsAt(fitter.cloud().leftCols(1));
      roundings[k] = frames_[k].rounding;
    }
    jumps_ = FindJumps(points.leftCols(pairs), points.rightCols(pairs),
                       roundings.head(pairs).cwiseMax(roundings.tail(pairs)),
                       source);
  }

  // Marks the slices that have a rival. Returns the center of one that may hold
  // much of the mass.
  std::optional<Eigen::VectorXd> Scout(const Eigen::MatrixXd& points) {
    std::vector<Eigen::MatrixXd> extra(
        frames_.size(), Eigen::MatrixXd(fitter_.cloud().rows(), 0));
    const Eigen::VectorXd places = axis_.PlacesOf(points);
    for (Eigen::Index i = 0; i < places.size(); ++i) {
      const auto nearest =
          std::ranges::min_element(frames_, {}, [&](const Frame& frame) {
            return std::abs(frame.place - places[i]);
          });
      Eigen::MatrixXd& z = extra[nearest - frames_.begin()];
      z.conservativeResize(Eigen::NoChange, z.cols() + 1);
      z.rightCols(1) =
          axis_.Whitened(*nearest, points.col(i) - nearest->center);
    }
    const auto rivals = ScoutForRivals(frames_, extra, fitter_, source_);
    for (size_t k = 0; k < frames_.size(); ++k) {
      if (!rivals[k]) continue;
      if (rivals[k]->Level() > frame_levels_.maxCoeff() + kLogShareOfRival)
        return rivals[k]->center;
      has_rival_[k] =
          rivals[k]->Level() > frames_[k].Level() + kLogShareOfRival;
    }
    return std::nullopt;
  }

  void Sample(const SliceGoals& goals, int draws, Slicing& slicing) {
    std::vector<int> blocks;
    for (const double share : SharesOfSlices(frames_, frame_levels_))
      blocks.push_back(share < 1e-7 ? 0
                                    : static_cast<int>(std::ceil(
                                          share * draws / kChainsInSlice)));
    if (frames_[0].axes.cols() == 0) {
      TakeExactLevels(blocks);
      Conclude(draws > 0, slicing);
    } else {
      SliceChains chains(frames_, source_);
      for (const int length : {kSliceRunLength, kRepeatedRunLength}) {
        records_ = chains.Run(length, blocks);
        Join();
        Conclude(draws > 0, slicing);
        // Only slow mixing, with no sign of a funnel, is worth a longer run.
        if (slicing.doubt.cause != Doubt::kChainsDisagree ||
            Reaches(slicing, goals))
          break;
      }
    }
    if (!slicing.profile || draws == 0 || !source_.ok()) return;
    slicing.draws = SpreadSliceDraws(axis_, frames_, records_,
                                     levels_.col(kChainsInSlice), source_);
    if (!HasEvenWeights(slicing.draws.log_weights)) {
      slicing.profile.reset();
      slicing.doubt = {Doubt::kPoorOverlap};
    }
  }

 private:
  // On the line, a slice is a point.
  void TakeExactLevels(absl::Span<const int> blocks) {
    levels_ = frame_levels_.replicate(1, kChainsInSlice + 1);
    overlaps_.assign(frames_.size(), 1);
    for (size_t k = 0; k < frames_.size(); ++k) {
      SliceRecord& record = records_.emplace_back();
      record.kept.assign(blocks[k], Eigen::MatrixXd(0, kChainsInSlice));
      record.kept_logs.assign(
          blocks[k],
          Eigen::VectorXd::Constant(kChainsInSlice, frames_[k].Level()));
    }
  }

  void Join() {
    levels_.setZero(frame_levels_.size(), kChainsInSlice + 1);
    overlaps_.clear();
    for (Eigen::Index k = 0; k + 1 < levels_.rows(); ++k) {
      const SliceJoin join =
          JoinSlices(records_[k].up, records_[k + 1].down,
                     frame_levels_[k + 1] - frame_levels_[k]);
      levels_.row(k + 1) = levels_.row(k) + join.log_ratios;
      overlaps_.push_back(join.overlap);
    }
  }

  // Of slice k, when it is reached from slice `from`.
  std::optional<Doubt> DoubtOf(Eigen::Index k, Eigen::Index from) const {
    if (k != from && jumps_[std::min(k, from)]) return Doubt{Doubt::kJump};
    if (has_rival_[k]) return Doubt{Doubt::kRivalMode};
    if (records_[k].divergent_share > kMostDivergentInSlice)
      return Doubt{Doubt::kDivergences};
    if (k != from && overlaps_[std::min(k, from)] < kLeastOverlap)
      return Doubt{Doubt::kPoorOverlap};
    if (records_[k].split_r_hat > kMostSliceRHat)
      return Doubt{Doubt::kChainsDisagree};
    return std::nullopt;
  }

  // Keeps the slices around the heaviest, as far as the first in doubt.
  void Conclude(bool has_draws, Slicing& slicing) const {
    slicing.profile.reset();
    slicing.doubt = {Doubt::kOutOfReach};
    const Eigen::VectorXd all = levels_.col(kChainsInSlice);
    const Eigen::VectorXd shares = SharesOfSlices(frames_, all);
    double divergent_share = 0;
    for (Eigen::Index k = 0; k < shares.size(); ++k)
      divergent_share += shares[k] * records_[k].divergent_share;
    if (divergent_share > kMostDivergentInBulk) {
      slicing.doubt = {Doubt::kDivergences};
      return;
    }
    Eigen::Index first = 0;
    shares.maxCoeff(&first);
    Eigen::Index last = first;
    const double rounding = frames_[first].rounding;
    const auto is_sound = [&](Eigen::Index k, Eigen::Index from) {
      const std::optional<Doubt> doubt = DoubtOf(k, from);
      if (doubt) slicing.doubt = *doubt;
      return !doubt;
    };
    if (!is_sound(first, first)) return;
    while (last + 1 < shares.size() && is_sound(last + 1, last)) ++last;
    while (first > 0 && is_sound(first - 1, first)) --first;
    const Eigen::Index count = last - first + 1;
    if (std::cmp_less(count, kFewestSlices)) return;

    const std::vector<double>& places = slicing.rough->places();
    const LevelCurve whole(places, {all.begin(), all.end()}, 2);
    const auto untrusted = [&](Side side, double edge) {
      // An end that does not fall away is judged by the slices that were seen.
      const double far =
          whole.Decay(side) > 0 ? Sign(side) * kInfinity : whole.End(side);
      return whole.LogIntegral(std::min(edge, far), std::max(edge, far));
    };
    SliceProfile profile({places.begin() + first, places.begin() + last + 1},
                         levels_.middleRows(first, count),
                         {untrusted(Side::kBelow, places[first]),
                          untrusted(Side::kAbove, places[last])},
                         rounding);
    const bool is_lenient =
        !has_draws && slicing.doubt.cause == Doubt::kOutOfReach;
    if (profile.LogShareBeyond() <
        std::log(is_lenient ? kMostShareOutOfReach : kMostShareUntrusted))
      slicing.profile = std::move(profile);
  }

  static bool Reaches(const Slicing& slicing, const SliceGoals& goals) {
    if (!slicing.profile) return false;
    const auto is_reached = [&](double place) {
      return !std::isfinite(place) ||
             slicing.profile->LogDensity(place).is_determined;
    };
    return std::ranges::all_of(goals.places, is_reached);
  }

  const SliceAxis& axis_;
  const FrameFitter& fitter_;
  const std::vector<Frame> frames_;
  GradientSource& source_;
  Eigen::VectorXd frame_levels_;
  std::vector<bool> has_rival_;
  std::vector<bool> jumps_;  // Between each slice and the next.
  std::vector<SliceRecord> records_;
  Eigen::MatrixXd levels_;        // As SliceProfile takes them.
  std::vector<double> overlaps_;  // Of each slice with the next.
};

}  // namespace

Slicing SliceAlong(const Eigen::VectorXd& direction, const ChainDraws& chains,
                   SliceGoals goals, int draws, GradientSource& source) {
  const SliceAxis axis(direction);
  const FrameFitter fitter(direction.size() - 1, source);
  const Eigen::Index length = chains.points.cols() / chains.chains;
  const Eigen::MatrixXd ends = chains.points(
      Eigen::indexing::all, Eigen::seqN(length - 1, chains.chains, length));
  const Eigen::VectorXd visited = axis.PlacesOf(ends);
  goals.places.insert(goals.places.end(),
                      {visited.minCoeff(), visited.maxCoeff()});
  std::vector<Frame> frames =
      MarchThroughSlices(axis, fitter, chains.points, goals, source);
  Slicing slicing;
  if (frames.size() < kFewestSlices) return slicing;
  for (const double place : goals.special_places) {
    if (!RefineSlicesAt(place, axis, fitter, frames, source))
      return {.doubt = {Doubt::kNarrowFeature}};
  }
  slicing.rough = RoughCurveOf(frames);
  // A chain that the slices never came to may be in another mode.
  if (visited.minCoeff() < frames.front().place ||
      visited.maxCoeff() > frames.back().place)
    return slicing;
  Slicer slicer(axis, fitter, std::move(frames), source);
  slicing.rival = slicer.Scout(ends);
  if (slicing.rival) {
    slicing.doubt = {Doubt::kRivalMode};
  } else {
    slicer.Sample(goals, draws, slicing);
  }
  return slicing;
}

std::optional<LevelCurve> SketchAlong(const Eigen::VectorXd& direction,
                                      const ChainDraws& chains,
                                      const SliceGoals& goals,
                                      GradientSource& source) {
  const std::vector<Frame> frames = MarchThroughSlices(
      SliceAxis(direction), FrameFitter(direction.size() - 1, source),
      chains.points, goals, source);
  if (frames.size() < kFewestSlices) return std::nullopt;
  return RoughCurveOf(frames);
}

}  // namespace localmass::core
