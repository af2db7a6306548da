#include "core/numerics/line_partition.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace localmass::core {
namespace {

// Reaches distances of exp(-1e7), where a log density still has nine digits.
constexpr double kDeepestIntoPole = 16;
// Reaches 1e139 widths, whose square is still a double.
constexpr double kFarthestOutward = 320;
constexpr double kLogLargestStep = 704;

bool IsBefore(const Landmark& knot, const Place& place) {
  return knot.place < place;
}

// The width that `knot` imposes on a place at some distance from it.
double WidthAt(const Landmark& knot, const Place& place) {
  return (knot.kind == Landmark::kPole ? 0 : knot.width) +
         std::abs(place.Minus(knot.place));
}

Segment From(const Landmark& knot, Side side, Segment::Map map, double scale) {
  return {.base = knot.place,
          .side = side,
          .map = map,
          .scale = scale,
          .log_scale = std::log(scale)};
}

// Covers the first `length` (perhaps infinite) from a knot, ending at `end`.
Segment& CoverFromKnot(const Landmark& knot, Side side, double length,
                       Segments& segments) {
  const bool pole = knot.kind == Landmark::kPole;
  if (pole) {
    Segment& inner = segments.emplace_back(
        From(knot, side, Segment::kIntoPole, std::min(knot.width, length)));
    inner.end = kDeepestIntoPole;
    inner.features_end = 4;
    inner.open_ended = true;
    if (length <= knot.width) return inner;
  }
  Segment& outer =
      segments.emplace_back(From(knot, side, Segment::kOutward, knot.width));
  const double widths = length / knot.width;
  outer.begin = pole ? kLog2 : 0;
  outer.end = std::isinf(widths) ? std::log(length) - outer.log_scale
                                 : std::log1p(widths);
  outer.features_end = outer.end;
  return outer;
}

void CoverGap(const Landmark& left, const Landmark& right, Segments& segments) {
  const double length = right.place.Minus(left.place);
  if (!(length > 0)) return;
  const bool left_pole = left.kind == Landmark::kPole;
  const bool right_pole = right.kind == Landmark::kPole;
  if (!left_pole && !right_pole &&
      length <= std::min(left.width, right.width)) {
    segments.push_back(From(left, Side::kAbove, Segment::kLinear, length));
    return;
  }
  // Halving the very shortest lengths rounds, so the pole takes the excess.
  const double smaller = std::min(length / 2, length - length / 2);
  const double left_length = left_pole ? length - smaller : smaller;
  if (left_length > 0) CoverFromKnot(left, Side::kAbove, left_length, segments);
  if (left_length < length) {
    CoverFromKnot(right, Side::kBelow, length - left_length, segments);
  }
}

}  // namespace

Segment::Node Segment::At(double v) const {
  double length = v;  // In units of `scale`.
  double log_slope = 0;
  double log_length = 0;
  if (map == kOutward) {
    length = std::expm1(v);
    log_slope = v;
  } else if (map == kIntoPole) {
    log_length = -std::expm1(v);
    length = std::exp(log_length);
    log_slope = log_length + v;
  }
  Node node{.point = {.base = base, .step = scale * length},
            .log_jacobian = log_scale + log_slope};
  if (std::isinf(length)) node.point.step = std::exp(log_scale + v);
  if (node.point.step < LinePoint::kShortStep ||
      length < LinePoint::kShortStep) {
    node.point.log_step =
        log_scale + (map == kIntoPole ? log_length : std::log(length));
    node.point.step =
        std::max(std::exp(node.point.log_step), LinePoint::kShortestStep);
  }
  node.point.step *= Sign(side);
  return node;
}

LinePartition::LinePartition(Landmarks landmarks) {
  std::sort(landmarks.begin(), landmarks.end(),
            [](const Landmark& a, const Landmark& b) {
              return std::tie(a.place, a.width) < std::tie(b.place, b.width);
            });
  for (Landmark& landmark : landmarks) {
    landmark.width = std::clamp(landmark.width, 1e-305, 1e301);
    widest_ = std::max(widest_, landmark.width);
    if (knots_.empty()) {
      knots_.push_back(landmark);
      continue;
    }
    Landmark& last = knots_.back();
    if (last.place == landmark.place) {
      last.kind = std::max(last.kind, landmark.kind);
    } else if (landmark.kind != Landmark::kPeak ||
               landmark.place.Minus(last.place) > landmark.width ||
               last.width > landmark.width) {
      // The peaks left out lie within their own width of a finer knot.
      knots_.push_back(landmark);
    }
  }
  for (size_t i = 1; i < knots_.size(); ++i) {
    Landmark& knot = knots_[i];
    knot.width = std::min(knot.width, WidthAt(knots_[i - 1], knot.place));
  }
  for (size_t i = knots_.size() - 1; i > 0; --i) {
    Landmark& knot = knots_[i - 1];
    knot.width = std::min(knot.width, WidthAt(knots_[i], knot.place));
  }
}

Landmark LinePartition::KnotAt(const Place& place) const {
  const auto* next =
      std::lower_bound(knots_.begin(), knots_.end(), place, IsBefore);
  if (next != knots_.end() && next->place == place) return *next;
  Landmark knot{.place = place, .width = kInfinity};
  if (next != knots_.end()) knot.width = WidthAt(*next, place);
  if (next != knots_.begin()) {
    knot.width = std::min(knot.width, WidthAt(next[-1], place));
  }
  return knot;
}

void LinePartition::CoverTail(const Landmark& knot, Side side,
                              Segments& segments) const {
  const double reach =
      widest_ + std::max(std::abs(knot.place.Minus(knots_.front().place)),
                         std::abs(knot.place.Minus(knots_.back().place)));
  Segment& tail = CoverFromKnot(knot, side, kInfinity, segments);
  const double features = std::log(reach) - tail.log_scale;
  tail.end = std::min(std::max(kFarthestOutward, features + 40),
                      kLogLargestStep - tail.log_scale);
  tail.features_end = std::min(std::max(features, 0.0) + 3, tail.end);
  tail.open_ended = true;
}

void LinePartition::Cover(const Place& from, const Place& to,
                          Segments& segments) const {
  if (!(from < to)) return;
  Landmark left;
  if (std::isinf(from.high)) {
    left = KnotAt(std::min(knots_.front().place, to));
    CoverTail(left, Side::kBelow, segments);
  } else {
    left = KnotAt(from);
  }
  for (const auto* knot =
           std::lower_bound(knots_.begin(), knots_.end(), left.place, IsBefore);
       knot != knots_.end() && knot->place < to; ++knot) {
    CoverGap(left, *knot, segments);
    left = *knot;
  }
  if (std::isinf(to.high)) {
    CoverTail(left, Side::kAbove, segments);
  } else {
    CoverGap(left, KnotAt(to), segments);
  }
}

}  // namespace localmass::core
