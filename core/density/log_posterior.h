#ifndef CORE_DENSITY_LOG_POSTERIOR_H_
#define CORE_DENSITY_LOG_POSTERIOR_H_

#include <memory>
#include <vector>

#include "core/density/component.h"

namespace localmass::core {

// The log density of a prior whose components have no fixed coordinate, times
// some likelihoods, exactly as it is. Copies are cheap.
class LogPosterior final : public PointwiseLogDensity {
 public:
  using Likelihoods = std::vector<std::shared_ptr<const Likelihood>>;

  LogPosterior(size_t dimension, std::vector<Component> prior,
               const Likelihoods& likelihoods);
  // With a flat prior.
  static LogPosterior OfLikelihoods(const Likelihoods& likelihoods);

  absl::StatusOr<double> ValueAt(absl::Span<const double> point,
                                 Work& work) const override;
  absl::StatusOr<Derivatives> Differentiate(absl::Span<const double> point,
                                            DerivativeOrder order,
                                            Work& work) const override;
  absl::Span<const Singularity> Singularities() const override {
    return singularities_;
  }

  // Adds this times the log of each hard wall's margin.
  void SetBarrier(double barrier) { barrier_ = barrier; }
  // The least margin of a hard wall. Infinite where there is none.
  double MarginAt(const Values& point) const;

 private:
  std::shared_ptr<const std::vector<Component>> prior_;
  Component shared_;  // Holds only the likelihoods that all components have.
  std::vector<Singularity> singularities_;
  double barrier_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_LOG_POSTERIOR_H_
