#include "core/sampler/no_u_turn.h"

#include <algorithm>
#include <cmath>

namespace localmass::core {

namespace {

constexpr double kDivergentEnergy = 1000;

}  // namespace

void NoUTurnMove::Begin(const ChainPoint& from, double step, int most_doublings,
                        GradientSource& source) {
  step_ = step;
  most_doublings_ = most_doublings;
  checkpoints_.resize(most_doublings);
  const Eigen::VectorXd momentum = source.Normals(from.position.size(), 1);
  first_energy_ = momentum.squaredNorm() / 2 - from.log_density;
  ends_[0] = ends_[1] = {from, momentum};
  whole_ = {from, 0, momentum};
  doublings_ = steps_ = 0;
  acceptance_sum_ = 0;
  diverged_ = false;
  BeginDoubling(source);
}

void NoUTurnMove::BeginDoubling(GradientSource& source) {
  side_ = source.Uniform() < 0.5 ? 0 : 1;
  steps_in_doubling_ = 0;
  doubling_.log_weight = kLogZero;
  doubling_.momentum_sum.setZero(whole_.momentum_sum.size());
}

Eigen::VectorXd NoUTurnMove::Drift() const {
  const End& end = ends_[side_];
  return SignedStep() * (end.momentum + SignedStep() / 2 * end.point.force);
}

bool NoUTurnMove::TurnsWithinDoubling(const Eigen::VectorXd& momentum) {
  for (int k = 0; k < doublings_ && steps_in_doubling_ % (2 << k) == 0; ++k) {
    checkpoints_[k].momentum = momentum;
    checkpoints_[k].sum_before = doubling_.momentum_sum;
  }
  doubling_.momentum_sum += momentum;
  ++steps_in_doubling_;
  for (int k = 0; k < doublings_ && steps_in_doubling_ % (2 << k) == 0; ++k) {
    const auto sum = doubling_.momentum_sum - checkpoints_[k].sum_before;
    if (sum.dot(momentum) <= 0 || sum.dot(checkpoints_[k].momentum) <= 0)
      return true;
  }
  return false;
}

bool NoUTurnMove::Advance(const ChainPoint& next, GradientSource& source) {
  End& end = ends_[side_];
  end.momentum += SignedStep() / 2 * (end.point.force + next.force);
  end.point = next;
  // A wall ends the trajectory. It hides no mass, as a divergence may, and a
  // shorter step would only meet it later.
  if (next.log_density == kLogZero) return false;
  ++steps_;
  const double log_weight =
      first_energy_ - (end.momentum.squaredNorm() / 2 - next.log_density);
  diverged_ = !(log_weight > -kDivergentEnergy);
  if (diverged_) return false;
  acceptance_sum_ += std::exp(std::min(log_weight, 0.0));
  doubling_.log_weight = LogAddExp(doubling_.log_weight, log_weight);
  if (source.Uniform() < std::exp(log_weight - doubling_.log_weight))
    doubling_.chosen = next;
  if (TurnsWithinDoubling(end.momentum)) return false;
  if (steps_in_doubling_ < (1 << doublings_)) return true;

  if (source.Uniform() < std::exp(doubling_.log_weight - whole_.log_weight))
    whole_.chosen = doubling_.chosen;
  whole_.log_weight = LogAddExp(whole_.log_weight, doubling_.log_weight);
  whole_.momentum_sum += doubling_.momentum_sum;
  if (++doublings_ == most_doublings_ ||
      whole_.momentum_sum.dot(ends_[0].momentum) <= 0 ||
      whole_.momentum_sum.dot(ends_[1].momentum) <= 0) {
    return false;
  }
  BeginDoubling(source);
  return true;
}

}  // namespace localmass::core
