// What RE-KL takes, foreseen from the sizes alone.
#ifndef CORE_DIVERGENCE_COST_H_
#define CORE_DIVERGENCE_COST_H_

#include <algorithm>

#include "core/mass/cost.h"

namespace localmass::core {

// The side of the matrices that the comparison needs, or 0. One dense block
// makes it all dense, but Gaussians of different ranks need no matrices.
inline double DenseSide(const MeasureSize& p, const MeasureSize& q,
                        const BallsSize& balls) {
  const bool dense = p.matrix_values + q.matrix_values > 0 &&
                     p.draws + q.draws == 0 && p.dimension > 1 &&
                     balls.norm == Norm::kEuclidean;
  return dense ? std::min(p.rank, q.rank) : 0;
}

// For measures of one dimension.
inline Demand ReKlDemand(const MeasureSize& p, const MeasureSize& q,
                         const BallsSize& balls) {
  MeasureSize both = p;
  both.Include(q);
  const double radii = balls.radii;
  Demand demand{(300 + 2000 * both.likelihood_work) * radii,
                2 * kBytesPerRadius * radii +
                    std::max(MassBytes(p, balls), MassBytes(q, balls))};
  if (!IsNormal(both) || both.expanded.count > 2 * p.dimension) {
    demand.working_bytes += SamplingBytes(p) + SamplingBytes(q);
  }
  if (both.draws > 0) {
    // Each ball is cut into a few cells, of which only the masses are needed.
    return demand += {4 * (MassWork(p, balls) + MassWork(q, balls)),
                      SpectrumBytes(p, balls.center_values) +
                          SpectrumBytes(q, balls.center_values)};
  }
  demand.evaluations += both.pooled_laws * (50 + 2 * radii);
  // Each pooled law that is not normal may cut the line, and need a polynomial.
  if (!both.normal) demand.working_bytes += 2 * both.pooled_bytes;
  if (p.dimension == 1 || balls.norm == Norm::kMaximum) {
    // Each line is cut at every radius and component, and every component's
    // density is needed on every piece.
    const double components = both.expanded.count / p.dimension;
    const bool alike = both.one_law && balls.center_values <= 1;
    const double pieces = p.dimension == 1
                              ? radii + components
                              : components * radii * (alike ? 1 : p.dimension);
    return demand +=
           {100 * components * pieces, kBytesPerPiece * (radii + components)};
  }
  const double side = DenseSide(p, q, balls);
  return demand +=
         {20 * p.dimension * radii + 3 * FactorisationWork(p.dimension, side),
          p.dimension * (kBytesPerLaw + 20 * 8 * side)};
}

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_COST_H_
