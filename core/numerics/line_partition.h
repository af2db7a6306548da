#ifndef CORE_NUMERICS_LINE_PARTITION_H_
#define CORE_NUMERICS_LINE_PARTITION_H_

#include "absl/container/inlined_vector.h"
#include "core/numerics/line_point.h"

namespace localmass::core {

// Where a function on the line does something that quadrature must not miss.
struct Landmark {
  enum Kind {
    kPeak,    // Smooth.
    kCorner,  // A jump or a kink; smooth up to it from either side.
    kPole,    // A power or a logarithm of the distance.
  };

  Place place;
  double width = 0;  // The length over which the function changes there.
  Kind kind = kPeak;
};
using Landmarks = absl::InlinedVector<Landmark, 4>;

// A stretch of the line, in a variable v in which the function is smooth and
// has no feature much narrower than 1.
struct Segment {
  // The distance from `base` that v stands for.
  enum Map {
    kLinear,    // scale * v
    kOutward,   // scale * (e^v - 1)
    kIntoPole,  // scale * exp(1 - e^v)
  };

  struct Node {
    LinePoint point;
    double log_jacobian = 0;
  };
  Node At(double v) const;
  LinePoint Middle() const { return At((begin + end) / 2).point; }

  Place base;
  Side side = Side::kAbove;
  Map map = kLinear;
  double scale = 0;
  double log_scale = 0;
  double begin = 0;
  double end = 1;
  // Past this v there is nothing new, and panels may grow.
  double features_end = 1;
  // The stretch goes on past `end`, to infinity or into the pole.
  bool open_ended = false;
};
using Segments = absl::InlinedVector<Segment, 8>;

// Cuts intervals into segments at a function's landmarks.
class LinePartition {
 public:
  // There must be at least one landmark.
  explicit LinePartition(Landmarks landmarks);

  // Appends segments that cover (from, to). Either end may be infinite.
  void Cover(const Place& from, const Place& to, Segments& segments) const;

 private:
  Landmark KnotAt(const Place& place) const;
  void CoverTail(const Landmark& knot, Side side, Segments& segments) const;

  // Sorted. A knot's width also allows for the knots around it.
  Landmarks knots_;
  double widest_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_LINE_PARTITION_H_
