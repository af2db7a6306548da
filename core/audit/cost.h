// What an audit takes, foreseen from the sizes alone.
#ifndef CORE_AUDIT_COST_H_
#define CORE_AUDIT_COST_H_

#include <algorithm>

#include "core/posterior/cost.h"

namespace localmass::core {

// What the comparison of two measures' dependence holds: normal scores in
// single precision, and for a correlated Gaussian some matrices.
inline double DependenceBytes(const MeasureSize& both, double dimension) {
  if (dimension < 2 || dimension > kMostJointCoordinates) return 0;
  const double scored_rows =
      std::min(3 * both.drawn_values / dimension, 2.0 * (1 << 14));
  return 4 * dimension * (scored_rows + 2 * std::min(scored_rows, 4000.0)) +
         (both.matrix_values > 0 ? 10 * 8 * dimension * dimension : 0);
}

// Of judging every coordinate. `ball_values` counts the centers and radii that
// were given; with no radius the audit searches.
inline Demand SurveyDemand(const MeasureSize& p, const MeasureSize& q,
                           int ball_values, bool searches) {
  constexpr double kMostTallyBytes = 16 << 20;
  constexpr double kMostThreads =
      8;  // Each holds a coordinate's laws or draws.
  const double components = p.expanded.count / std::max(p.dimension, 1.0) +
                            q.expanded.count / std::max(q.dimension, 1.0);
  const bool alike = p.one_law && q.one_law && ball_values <= 2;
  const double lines = alike ? 1 : std::max(p.dimension, q.dimension);
  return {(searches ? 50 : 10) * components * lines +
              4 * (p.drawn_values + q.drawn_values),
          std::min(kMostTallyBytes, kBytesPerLaw * lines) + DrawingBytes(p) +
              DrawingBytes(q) +
              std::min(lines, kMostThreads) *
                  (kBytesPerPiece * components +
                   kBytesPerDraw * (p.draws + q.draws))};
}

inline constexpr double kWorkPerFinding = 1000;

}  // namespace localmass::core

#endif  // CORE_AUDIT_COST_H_
