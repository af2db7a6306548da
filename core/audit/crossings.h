#ifndef CORE_AUDIT_CROSSINGS_H_
#define CORE_AUDIT_CROSSINGS_H_

#include <vector>

#include "core/audit/known_side.h"

namespace localmass::core {

// log(p / q) for the densities of two known sides, on the union of their grids.
class DensityRatio {
 public:
  struct Point {
    double x = 0;
    double log_ratio = 0;  // 0 where neither side has a density.
  };

  DensityRatio(KnownSide& p, KnownSide& q) : p_(p), q_(q) {}

  // Call this after the sides have moved.
  void Tabulate();
  const std::vector<Point>& points() const { return points_; }

  // Appends, in rising order, the places where sign * log(p / q) passes
  // `level`.
  void AddCrossings(double sign, double level, std::vector<double>& crossings);

 private:
  KnownSide& p_;
  KnownSide& q_;
  std::vector<Point> points_;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_CROSSINGS_H_
