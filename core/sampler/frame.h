#ifndef CORE_SAMPLER_FRAME_H_
#define CORE_SAMPLER_FRAME_H_

#include <Eigen/Core>
#include <vector>

#include "absl/types/span.h"
#include "core/sampler/gradient_source.h"

namespace localmass::core {

// A Gaussian that fits a density on a slice, or in the whole space. Its points
// are center + axes z, for a standard normal z.
struct Frame {
  Eigen::MatrixXd PointsAt(const Eigen::MatrixXd& z) const;
  // A lower bound on the log mass, up to a constant that all slices share.
  double Level() const { return cloud_logs.mean(); }

  double place = 0;  // Of the slice.
  Eigen::VectorXd center;
  Eigen::MatrixXd axes;
  double log_volume = 0;
  // Once it is fitted: the log density of z at each point of the cloud, and the
  // error that rounding leaves in one.
  Eigen::VectorXd cloud_logs;
  double rounding = 0;
};

// How one frame's axes turn into another's, but for a rotation.
struct FrameStretch {
  Eigen::MatrixXd directions;
  Eigen::VectorXd logs;  // Infinite where a frame has collapsed.
};

// The slices on which direction . point is constant.
class SliceAxis {
 public:
  explicit SliceAxis(Eigen::VectorXd direction);

  Eigen::VectorXd PlacesOf(const Eigen::MatrixXd& points) const {
    return points.transpose() * direction_;
  }
  // With independent coordinates of these spreads, as far as the slice allows.
  Frame FrameAround(const Eigen::VectorXd& center,
                    const Eigen::VectorXd& spreads) const;
  // The z that give these shifts within the frame's slice.
  Eigen::MatrixXd Whitened(const Frame& frame,
                           const Eigen::MatrixXd& shifts) const;
  FrameStretch StretchBetween(const Frame& from, const Frame& to) const;
  // The frame at `place` that continues the shift and the stretch from `frame`
  // to `other`. It may lie between them or not.
  Frame Carried(const Frame& frame, const Frame& other,
                const FrameStretch& toward_other, double place) const;
  // Puts the center on the slice at `place`, by the least change.
  void MoveTo(double place, Frame& frame) const;

 private:
  Eigen::VectorXd direction_;
  Eigen::Index pivot_ = 0;  // The coordinate that the others decide.
  std::vector<Eigen::Index> others_;
};

// The log density of z, and its gradient, in many frames at once. There is a
// block of z for each frame, which may be empty.
std::vector<Evaluated> EvaluateInFrames(absl::Span<const Frame> frames,
                                        absl::Span<const Eigen::MatrixXd> z,
                                        GradientSource& source);

// Fits frames by raising their levels. All use one cloud of z, so that their
// levels differ smoothly. It refers to the source.
class FrameFitter {
 public:
  FrameFitter(Eigen::Index axes, GradientSource& source);

  // One round is exact for a Gaussian.
  void Fit(int rounds, Frame& frame) const;
  const Eigen::MatrixXd& cloud() const { return cloud_; }

 private:
  // Returns the gradients at the cloud's points.
  Eigen::MatrixXd Weigh(Frame& frame) const;
  bool Improve(Eigen::MatrixXd& gradients, Frame& frame) const;

  GradientSource& source_;
  Eigen::MatrixXd cloud_;  // Its mean is 0 and its covariance the identity.
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_FRAME_H_
