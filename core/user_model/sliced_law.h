#ifndef CORE_USER_MODEL_SLICED_LAW_H_
#define CORE_USER_MODEL_SLICED_LAW_H_

#include <optional>
#include <utility>

#include "core/family/scalar_law.h"
#include "core/sampler/level_curve.h"
#include "core/user_model/link.h"

namespace localmass::core {

// The law of a parameter whose link's density follows a normalised curve.
class SlicedLaw final : public ScalarLaw {
 public:
  // At a bound, mass vanishes as the curve decays, unless the bound is `thin`:
  // then it does so faster than every power.
  SlicedLaw(LevelCurve curve, const Link& link, std::optional<double> thin)
      : curve_(std::move(curve)), link_(link), thin_(thin) {}

  double LogDensity(const LinePoint& x) const override;
  void AddLandmarks(Landmarks& landmarks) const override;
  std::optional<double> LogTail(const Place& x, Side side) const override;
  LocalScale ScaleAt(double x, Side side) const override;
  double RoundingGain() const override { return 1e4; }
  double Cost() const override { return 10; }

 private:
  LevelCurve curve_;
  Link link_;
  std::optional<double> thin_;
};

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_SLICED_LAW_H_
