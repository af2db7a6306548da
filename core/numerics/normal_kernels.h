#ifndef CORE_NUMERICS_NORMAL_KERNELS_H_
#define CORE_NUMERICS_NORMAL_KERNELS_H_

#include <cstddef>

#include "core/numerics/line_point.h"

// The vectorised loops over many normal laws.

namespace localmass::core {

// No kernel uses more lanes, so this many spare values may follow a list.
inline constexpr size_t kNormalLanes = 4;

// Weighted normal laws. The kernels read up to kNormalLanes - 1 values past
// `count`, which must be laws too, and may count them.
struct NormalSpan {
  const double* locs;
  const double* inverse_scales;
  const double* weights;
  size_t count;
};

// The least of z^2 / 2, where z is x's distance from a law in its scales.
double LeastEnergy(const NormalSpan& laws, const LinePoint& x);

// The sum of weight / scale * exp(shift - z^2 / 2).
double SumDensities(const NormalSpan& laws, const LinePoint& x, double shift);

// Equally spaced normal laws of one scale: node j is at origin + j * spacing.
struct NormalGrid {
  double origin;   // A multiple of the spacing,
  double spacing;  // which is a power of 2.
  double scale;
};

// A law is the grid's law convolved with a normal one of the variance left
// over. Adds that density times the spacing to each node's weight, out to at
// least `reach` of its scales, and at most 2 kNormalLanes nodes farther. Counts
// nothing past `count`.
void SpreadOnGrid(const NormalSpan& laws, const NormalGrid& grid, double reach,
                  double* node_weights);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_NORMAL_KERNELS_H_
