#ifndef CORE_SAMPLER_LEVEL_CURVE_H_
#define CORE_SAMPLER_LEVEL_CURVE_H_

#include <array>
#include <cstddef>
#include <vector>

#include "core/numerics/line_point.h"

namespace localmass::core {

// A log density on the line, known at rising places. Between them it follows
// the polynomial through the nearest few, and beyond them a straight line.
class LevelCurve {
 public:
  // There must be at least two places.
  LevelCurve(std::vector<double> places, std::vector<double> levels,
             int nodes_in_polynomial = 6);

  double At(double place) const;
  // Of the density from `lower` to `upper`, which may be infinite.
  double LogIntegral(double lower, double upper) const;

  // How fast it falls past its last place on that side.
  double Decay(Side side) const {
    return decays_[side == Side::kAbove ? 1 : 0];
  }
  void SetDecay(Side side, double decay) {
    decays_[side == Side::kAbove ? 1 : 0] = decay;
  }
  double End(Side side) const {
    return side == Side::kBelow ? places_.front() : places_.back();
  }
  const std::vector<double>& places() const { return places_; }
  // Between the two places that are nearest to this one.
  double SpacingAt(double place) const;

 private:
  size_t CellOf(double place) const;
  double LogIntegralInCell(double lower, double upper) const;
  double LogIntegralPastEnd(Side side, double near, double far) const;

  std::vector<double> places_;
  std::vector<double> levels_;
  size_t nodes_;
  std::array<double, 2> decays_;
  std::vector<double> log_cells_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_LEVEL_CURVE_H_
