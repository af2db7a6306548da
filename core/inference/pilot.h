#ifndef CORE_INFERENCE_PILOT_H_
#define CORE_INFERENCE_PILOT_H_

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/ray_proposal.h"

namespace localmass::core {

// A proposal on trial.
struct Candidate {
  std::shared_ptr<const Proposal> proposal;
  // Kept whatever the trial shows, for what a small sample cannot see.
  bool guard = false;
  std::optional<GaussianShape> shape;  // Where it may be moved to fit.
  double share = 1;
};

// A trial of candidates: as many points from each, with their weights.
class Pilot {
 public:
  static absl::StatusOr<Pilot> Run(const LogDensity& density,
                                   const std::vector<Candidate>& candidates,
                                   uint32_t points_each, uint64_t seed,
                                   Work& work);

  double log_mass() const { return log_mass_; }
  double effective_points() const;
  const Points& points() const { return points_; }
  // They sum to 1. Some point must have mass.
  Eigen::VectorXd Weights() const;
  // Whether so few points are inside the hard walls that the nearest ones stand
  // in for them, and if so the least margin among those.
  std::optional<double> relaxed_margin() const { return relaxed_margin_; }

  // Sets the shares that minimise the weights' variance, and 0 for a candidate
  // that adds nothing. Returns the share of points that would then be
  // effective.
  double Apportion(std::vector<Candidate>& candidates) const;

  // The mass's mean and spread: of all, or of what one candidate answers for.
  // `before` counts as a few points.
  std::optional<GaussianShape> Fit(const GaussianShape& before,
                                   const std::vector<Candidate>& candidates,
                                   std::optional<size_t> candidate) const;

 private:
  explicit Pilot(Points points) : points_(std::move(points)) {}

  Points points_;
  Eigen::VectorXd log_weights_;  // The largest is 0.
  Eigen::MatrixXd ratios_;       // Each candidate's density, over their mean.
  double log_mass_ = kLogZero;
  std::optional<double> relaxed_margin_;
};

}  // namespace localmass::core

#endif  // CORE_INFERENCE_PILOT_H_
