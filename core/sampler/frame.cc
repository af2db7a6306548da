#include "core/sampler/frame.h"

#include <cmath>
#include <utility>

#include "core/numerics/decompositions.h"

namespace localmass::core {

namespace {

constexpr Eigen::Index kFewestCloudPairs = 32;
// Of one round's curvatures. Heavy tails give small or negative ones, which
// would make the frame run away.
constexpr double kLeastCurvature = 0.25;
constexpr double kMostCurvature = 1e4;
// A fit ends after a round that promised to raise the level by less.
constexpr double kLeastLevelGain = 0.02;

Eigen::MatrixXd StretchedAxes(const Eigen::MatrixXd& axes,
                              const Eigen::MatrixXd& directions,
                              const Eigen::VectorXd& logs) {
  const Eigen::VectorXd factors = logs.array().exp();
  return MatrixProduct(MatrixProduct(axes, directions) * factors.asDiagonal(),
                       directions.transpose());
}

}  // namespace

Eigen::MatrixXd Frame::PointsAt(const Eigen::MatrixXd& z) const {
  return MatrixProduct(axes, z).colwise() + center;
}

SliceAxis::SliceAxis(Eigen::VectorXd direction)
    : direction_(std::move(direction)) {
  direction_.cwiseAbs().maxCoeff(&pivot_);
  for (Eigen::Index i = 0; i < direction_.size(); ++i) {
    if (i != pivot_) others_.push_back(i);
  }
}

Frame SliceAxis::FrameAround(const Eigen::VectorXd& center,
                             const Eigen::VectorXd& spreads) const {
  Frame frame{
      .place = center.dot(direction_),
      .center = center,
      .axes = Eigen::MatrixXd::Zero(center.size(), std::ssize(others_))};
  for (Eigen::Index k = 0; k < frame.axes.cols(); ++k) {
    const Eigen::Index i = others_[k];
    frame.axes(i, k) = spreads[i];
    frame.axes(pivot_, k) = -spreads[i] * direction_[i] / direction_[pivot_];
  }
  return frame;
}

Eigen::MatrixXd SliceAxis::Whitened(const Frame& frame,
                                    const Eigen::MatrixXd& shifts) const {
  if (others_.empty()) return Eigen::MatrixXd::Zero(0, shifts.cols());
  return Solve(frame.axes(others_, Eigen::indexing::all),
               shifts(others_, Eigen::indexing::all));
}

FrameStretch SliceAxis::StretchBetween(const Frame& from,
                                       const Frame& to) const {
  if (others_.empty()) return {};
  const Eigen::MatrixXd map = Whitened(from, to.axes);
  if (!map.allFinite())
    return {map, Eigen::VectorXd::Constant(map.rows(), kInfinity)};
  Eigensystem system = EigensystemOf(MatrixProduct(map.transpose(), map));
  return {std::move(system.vectors), system.values.array().max(0).log() / 2};
}

void SliceAxis::MoveTo(double place, Frame& frame) const {
  frame.place = place;
  frame.center[pivot_] = 0;
  frame.center[pivot_] =
      (place - frame.center.dot(direction_)) / direction_[pivot_];
}

Frame SliceAxis::Carried(const Frame& frame, const Frame& other,
                         const FrameStretch& toward_other, double place) const {
  const double share = (place - frame.place) / (other.place - frame.place);
  Frame carried{
      .center = frame.center + share * (other.center - frame.center),
      .axes = StretchedAxes(frame.axes, toward_other.directions,
                            share * toward_other.logs),
      .log_volume = frame.log_volume + share * toward_other.logs.sum()};
  MoveTo(place, carried);
  return carried;
}

std::vector<Evaluated> EvaluateInFrames(absl::Span<const Frame> frames,
                                        absl::Span<const Eigen::MatrixXd> z,
                                        GradientSource& source) {
  Eigen::Index count = 0;
  for (const Eigen::MatrixXd& block : z) count += block.cols();
  Eigen::MatrixXd points(frames[0].center.size(), count);
  count = 0;
  for (size_t k = 0; k < frames.size(); count += z[k++].cols()) {
    if (z[k].cols() > 0)
      points.middleCols(count, z[k].cols()) = frames[k].PointsAt(z[k]);
  }
  const Evaluated there = source.At(points);
  std::vector<Evaluated> found(frames.size());
  count = 0;
  for (size_t k = 0; k < frames.size(); count += z[k++].cols()) {
    if (z[k].cols() == 0) continue;
    found[k].logs =
        there.logs.segment(count, z[k].cols()).array() + frames[k].log_volume;
    // This way round, only the small matrices are transposed.
    found[k].gradients =
        MatrixProduct(
            there.gradients.middleCols(count, z[k].cols()).transpose(),
            frames[k].axes)
            .transpose();
  }
  return found;
}

FrameFitter::FrameFitter(Eigen::Index axes, GradientSource& source)
    : source_(source), cloud_(0, 1) {
  if (axes == 0) return;
  const Eigen::Index rotations = (kFewestCloudPairs + axes - 1) / axes;
  cloud_.resize(axes, 2 * rotations * axes);
  for (Eigen::Index k = 0; k < rotations; ++k) {
    const Eigen::MatrixXd noise = source.Normals(axes, axes);
    const Eigen::MatrixXd rotation =
        std::sqrt(static_cast<double>(axes)) *
        EigensystemOf(noise + noise.transpose()).vectors;
    cloud_.middleCols(2 * k * axes, 2 * axes) << rotation, -rotation;
  }
}

Eigen::MatrixXd FrameFitter::Weigh(Frame& frame) const {
  source_.SpendOnAlgebra(cloud_.cols(), cloud_.rows());
  Evaluated there = source_.At(frame.PointsAt(cloud_));
  frame.cloud_logs = there.logs.array() + frame.log_volume;
  const Eigen::VectorXd pulls = there.gradients.rowwise().stableNorm() /
                                std::sqrt(static_cast<double>(cloud_.cols()));
  frame.rounding =
      source_.precision() * (frame.center.cwiseProduct(pulls).stableNorm() +
                             std::abs(there.logs.mean()));
  return std::move(there.gradients);
}

// Returns whether another round is worth its cost.
bool FrameFitter::Improve(Eigen::MatrixXd& gradients, Frame& frame) const {
  const Eigen::MatrixXd whitened =
      MatrixProduct(gradients.transpose(), frame.axes);
  const Eigen::MatrixXd curvature =
      -MatrixProduct(cloud_, whitened) / static_cast<double>(cloud_.cols());
  if (!std::isfinite(frame.Level() + curvature.sum())) {
    // The cloud reaches past a wall, or to where the density overflows.
    frame.axes /= 2;
    frame.log_volume -= static_cast<double>(frame.axes.cols()) * kLog2;
    gradients = Weigh(frame);
    return true;
  }
  const Eigensystem system =
      EigensystemOf((curvature + curvature.transpose()) / 2);
  const Eigen::ArrayXd values =
      system.values.array().max(kLeastCurvature).min(kMostCurvature);
  const Eigen::ArrayXd pulls =
      system.vectors.transpose() * whitened.colwise().mean().transpose();
  const double gain =
      (pulls.square() / values + values - 1 - values.log()).sum() / 2;
  if (gain < 1e-6) return false;
  const Eigen::VectorXd shift =
      frame.axes * (system.vectors * (pulls / values).matrix());
  for (const double share : {1.0, 1.0 / 2, 1.0 / 4, 1.0 / 16, 1.0 / 64}) {
    const Eigen::VectorXd logs = -share / 2 * values.log();
    Frame tried{frame.place, frame.center + share * shift,
                StretchedAxes(frame.axes, system.vectors, logs),
                frame.log_volume + logs.sum()};
    gradients = Weigh(tried);
    if (tried.Level() > frame.Level()) {
      frame = std::move(tried);
      return gain > kLeastLevelGain;
    }
  }
  return false;
}

void FrameFitter::Fit(int rounds, Frame& frame) const {
  Eigen::MatrixXd gradients = Weigh(frame);
  if (cloud_.rows() == 0) return;
  for (int round = 0; round < rounds && source_.ok(); ++round) {
    if (!Improve(gradients, frame)) return;
  }
}

}  // namespace localmass::core
