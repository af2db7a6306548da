#ifndef CORE_SAMPLER_NO_U_TURN_H_
#define CORE_SAMPLER_NO_U_TURN_H_

#include <Eigen/Core>
#include <array>
#include <vector>

#include "core/sampler/gradient_source.h"

namespace localmass::core {

struct ChainPoint {
  Eigen::VectorXd position;
  double log_density = 0;
  Eigen::VectorXd gradient;
  Eigen::VectorXd force;  // The gradient in the metric's coordinates.
};

// One move of the multinomial No-U-Turn sampler. It goes a leapfrog step at a
// time, and its caller finds each gradient. So many chains can share a block of
// points, whatever the lengths of their trajectories.
class NoUTurnMove {
 public:
  void Begin(const ChainPoint& from, double step, int most_doublings,
             GradientSource& source);

  // The next point is position() plus the metric times Drift().
  const Eigen::VectorXd& position() const {
    return ends_[side_].point.position;
  }
  Eigen::VectorXd Drift() const;
  // Takes that point, and returns whether the move goes on.
  bool Advance(const ChainPoint& next, GradientSource& source);

  // Once it is over.
  const ChainPoint& chosen() const { return whole_.chosen; }
  double acceptance() const {
    return steps_ == 0 ? 0 : acceptance_sum_ / steps_;
  }
  bool diverged() const { return diverged_; }

 private:
  struct End {
    ChainPoint point;
    Eigen::VectorXd momentum;
  };
  struct Run {
    ChainPoint chosen;
    double log_weight = 0;
    Eigen::VectorXd momentum_sum;
  };
  // Where a stretch of 2^(k + 1) steps began.
  struct Checkpoint {
    Eigen::VectorXd momentum;
    Eigen::VectorXd sum_before;
  };

  double SignedStep() const { return side_ == 0 ? -step_ : step_; }
  void BeginDoubling(GradientSource& source);
  bool TurnsWithinDoubling(const Eigen::VectorXd& momentum);

  double step_ = 0;
  int most_doublings_ = 0;
  double first_energy_ = 0;
  std::array<End, 2> ends_;
  int side_ = 0;
  int doublings_ = 0;
  int steps_in_doubling_ = 0;
  Run whole_;
  Run doubling_;
  std::vector<Checkpoint> checkpoints_;
  int steps_ = 0;
  double acceptance_sum_ = 0;
  bool diverged_ = false;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_NO_U_TURN_H_
