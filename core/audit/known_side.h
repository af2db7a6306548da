#ifndef CORE_AUDIT_KNOWN_SIDE_H_
#define CORE_AUDIT_KNOWN_SIDE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/audit/side.h"
#include "core/family/line_measure.h"
#include "core/measure/node.h"

namespace localmass::core {

// The masses of a law's density to either side of a point. The smaller of the
// two keeps its digits.
struct Tails {
  double Until(const Tails& later) const {
    return std::max(
        later.below < above ? later.below - below : above - later.above, 0.0);
  }

  double below = 0;
  double above = 0;
};

// A known measure, to which it refers. What it has worked out serves again for
// as long as the coordinates' law stays the same, so a one-value prior costs
// next to nothing.
class KnownSide final : public AuditSide {
 public:
  // At a corner or a pole, the density is taken just to one side of x.
  struct GridPoint {
    double x = 0;
    Side side = Side::kAbove;
    double log_density = 0;
  };

  // Its grid and its range leave out `negligible_mass` at each end.
  KnownSide(const Measure& measure, double negligible_mass, Work& work);

  void MoveTo(int64_t coordinate) override;
  double MassBelow(double x) override;
  double Quantile(double probability) override;
  SideMass MassIn(const Interval& interval) override;
  SideMass MassIn(const LineBall& ball) override;
  Interval Range() override;
  std::vector<double> Cuts(int count) override;
  std::vector<double> HeaviestAtoms() override;
  std::vector<double> Poles() override;
  LocalScale ScaleAt(double x) override { return law_.ScalesAt(x).Total(); }

  double LogDensity(double x, Side side);
  Tails DensityTails(double x);
  // Rising points, close enough together that the density is smooth between
  // them. Empty where there are only atoms.
  const std::vector<GridPoint>& Grid();
  // Whether some peak is narrower than the spacing of doubles there. It is
  // known once there is a grid.
  bool has_unresolved_peak() const { return has_unresolved_peak_; }
  const auto& atoms() const { return law_.atoms(); }  // Rising.

 private:
  struct NormalCoordinate {
    double loc = 0;
    double scale = 0;
    double log_peak = 0;
  };

  SideMass WithErrorOfTable(LogMass mass) const;
  double DensityBeyond(double x, Side side);
  void AddNormalGrid();
  void AddGeneralGrid();

  const Measure& measure_;
  const bool has_one_law_;
  const double negligible_mass_;
  bool placed_ = false;
  LineMeasure law_;
  // Networks are mostly of these, which need no search for their quantiles.
  std::optional<NormalCoordinate> normal_;
  double normal_end_;  // In standard deviations.
  double density_mass_ = 1;
  double density_cost_ = 1;
  std::vector<double> atoms_below_;  // The mass of the first so many atoms.
  std::vector<GridPoint> grid_;
  bool has_unresolved_peak_ = false;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_KNOWN_SIDE_H_
