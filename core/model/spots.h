#ifndef CORE_MODEL_SPOTS_H_
#define CORE_MODEL_SPOTS_H_

#include <vector>

#include "core/sampling/term.h"

namespace localmass::core {

// Where a measure has no smooth, positive density: the points whose coordinates
// from `first` on are `place`.
struct Spot {
  enum Kind {
    kCorner,  // A kink, a jump or an edge, with a finite density either side.
    kZero,
    kPole,
    kAtom,
  };

  // Whether each of its coordinates is within `reach` of the point's.
  bool IsNear(const Values& point, const Values& reach) const;
  void MoveOnto(Values& point) const;

  Kind kind = kCorner;
  size_t first = 0;
  Values place;
};

// Of the terms, and of the power-log factors of their weighings.
std::vector<Spot> SpotsOf(const std::vector<Term>& terms);

// The kind of a landmark that is no peak.
Spot::Kind KindAt(const LineMeasure& line, const Landmark& mark);

}  // namespace localmass::core

#endif  // CORE_MODEL_SPOTS_H_
