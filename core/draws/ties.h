#ifndef CORE_DRAWS_TIES_H_
#define CORE_DRAWS_TIES_H_

#include <cstdint>

#include "core/draws/series.h"

namespace localmass::core {

// Draws that land exactly on a point, and on one another near it.
struct Ties {
  int64_t hits = 0;
  // Whether they are an atom, and not a sampler's repeats or rounding.
  bool atom = false;
  // How many draws share each of the values nearest the point, on average.
  double multiplicity = 1;
};

// `offsets` are from the point: signed on the line, else distances. `step` is
// that of the values' rounding at the point, or 0.
Ties FindTies(const Series& offsets, double step);

}  // namespace localmass::core

#endif  // CORE_DRAWS_TIES_H_
