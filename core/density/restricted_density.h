#ifndef CORE_DENSITY_RESTRICTED_DENSITY_H_
#define CORE_DENSITY_RESTRICTED_DENSITY_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/component.h"

namespace localmass::core {

// A component's density within a region. Its coordinates z are the free ones'
// offsets from the region's center, in a unit that keeps them in range.
class RestrictedDensity final : public LogDensity {
 public:
  // A larger ball is the whole space, to any density that can be sampled.
  static constexpr double kLargestRadius = 1e100;

  // Absent where the region is sure to hold nothing of the component.
  static std::optional<RestrictedDensity> Of(Component component,
                                             const Region& region);

  const Component& component() const { return *component_; }
  // The region's center, but for the fixed coordinates.
  const Values& center() const { return center_; }
  // The coordinates of the whole space that z stands for.
  const std::vector<size_t>& free() const { return free_; }

  // Between z and the whole space's offsets from center(), or its places.
  Values Offsets(const Points& points) const;
  Values FromPlace(absl::Span<const double> place) const;
  Values ToPlace(absl::Span<const double> z) const;

  absl::StatusOr<Values> LogDensities(const Points& points,
                                      Work& work) const override;
  absl::StatusOr<Derivatives> Differentiate(absl::Span<const double> z,
                                            DerivativeOrder order,
                                            Work& work) const override;
  absl::StatusOr<ValuesAndMargins> WithMargins(const Points& points,
                                               Work& work) const override;
  absl::StatusOr<Derivatives> HessianOfLikelihood(absl::Span<const double> z,
                                                  Work& work) const override;
  Values Scales() const override;
  double SmoothLength() const override;
  LineMeasure PriorOf(size_t coordinate) const override;
  std::vector<ModeExtent> KnownModes() const override;
  // The centers of power-log factors and radial laws. Warns where these, or a
  // coordinate's own poles, hold mass at distances that doubles cannot tell
  // from 0.
  absl::StatusOr<std::vector<Pole>> Poles(Work& work) const override;
  std::unique_ptr<SmoothedLogDensity> Smoothed(
      const Points& typical) const override;

 private:
  RestrictedDensity() : LogDensity(0) {}

  bool MissesSupport() const;
  bool MissesHalfSpace() const;
  absl::Status EvaluateBlock(const Points& points, double* logs,
                             double* margins, Work& work) const;

  std::shared_ptr<const Component> component_;
  Values center_;
  std::vector<size_t> free_;
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_RESTRICTED_DENSITY_H_
