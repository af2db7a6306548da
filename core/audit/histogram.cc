#include "core/audit/histogram.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

namespace localmass::core {
namespace {

constexpr double kTailLeftOut = 0.002;
// A heavy tail is cut off this many central ranges out, or the bulk would
// shrink to a line.
constexpr double kFarthestReach = 4;
// A pole would draw all the bins to itself.
constexpr double kNarrowestBin = 1e-6;  // Of the whole range.

// Where a side has mass worth showing.
Interval ShownRange(AuditSide& side) {
  const double low = side.Quantile(0.1);
  const double high = side.Quantile(0.9);
  const double reach = high > low ? kFarthestReach * (high - low) : kInfinity;
  return {std::max(side.Quantile(kTailLeftOut), low - reach),
          std::min(side.Quantile(1 - kTailLeftOut), high + reach)};
}

Interval ShownRange(AuditSide& p, AuditSide& q, const Interval& region) {
  const Interval a = ShownRange(p);
  const Interval b = ShownRange(q);
  Interval range = {std::min(a.lower, b.lower), std::max(a.upper, b.upper)};
  // Most of what each side has in the region must be in view.
  for (AuditSide* side : {&p, &q}) {
    const double mass = side->MassBetween(region.lower, region.upper);
    if (mass < kTailLeftOut / 10) continue;
    const double below = side->MassBelow(region.lower);
    range = {std::min(range.lower, side->Quantile(below + 0.25 * mass)),
             std::max(range.upper, side->Quantile(below + 0.75 * mass))};
  }
  const double size = std::max(std::abs(range.lower), std::abs(range.upper));
  double margin = std::max((range.upper - range.lower) / 20, 1e-9 * size);
  if (margin < kAtomRadius) margin = 1;
  return {range.lower - margin, range.upper + margin};
}

}  // namespace

Histogram MakeHistogram(AuditSide& p, AuditSide& q, const Decision& decision) {
  // Draws need wider bins, or the picture shows only their noise.
  const double draws = std::min(p.TailEffectiveDraws(), q.TailEffectiveDraws());
  const int even_bins = draws < 20'000 ? 32 : 96;
  const double heaviest_bin = draws < 20'000 ? 0.12 : 0.04;

  const Interval range = ShownRange(p, q, decision.region);
  const double length = range.upper - range.lower;
  const auto on_step_end = [&](double x) {
    return CoarserRounding(p, q, x).CellEnd(x, Side::kAbove);
  };
  std::set<double> atoms;
  for (AuditSide* side : {&p, &q}) {
    for (const double x : side->HeaviestAtoms()) {
      if (range.Holds(x)) atoms.insert(x);
    }
  }
  std::set<double> edges = atoms;
  const Interval& region = decision.region;
  for (const double end : {region.lower, region.upper}) {
    if (range.Holds(end) &&
        region.upper - region.lower > kNarrowestBin * length)
      edges.insert(end);
  }
  const std::set<double> fixed = edges;
  for (int i = 0; i <= even_bins; ++i) {
    const double x = range.lower + length * i / even_bins;
    // A sliver beside the region would hold too few draws.
    const auto near = fixed.lower_bound(x - length / even_bins / 3);
    if (i % even_bins == 0 || near == fixed.end() ||
        *near > x + length / even_bins / 3) {
      edges.insert(on_step_end(x));
    }
  }

  const auto mass_from = [&](AuditSide& side, double from, double to) {
    return side.MassBetween(
        atoms.contains(from) ? std::nextafter(from, kInfinity) : from, to);
  };
  const auto has_room = [&] {
    return edges.size() + atoms.size() <= kMostBins;
  };
  for (size_t before = 0; edges.size() > before && has_room();) {
    before = edges.size();
    const std::vector<double> ends(edges.begin(), edges.end());
    for (size_t i = 1; i < ends.size() && has_room(); ++i) {
      const double middle = on_step_end(std::midpoint(ends[i - 1], ends[i]));
      if (middle < ends[i] && ends[i] - ends[i - 1] > kNarrowestBin * length &&
          std::max(mass_from(p, ends[i - 1], ends[i]),
                   mass_from(q, ends[i - 1], ends[i])) > heaviest_bin) {
        edges.insert(middle);
      }
    }
  }

  Histogram histogram;
  for (const double x : edges) {
    if (!histogram.edges.empty()) {
      histogram.target_masses.push_back(
          mass_from(p, histogram.edges.back(), x));
      histogram.approximation_masses.push_back(
          mass_from(q, histogram.edges.back(), x));
    }
    histogram.edges.push_back(x);
    if (!atoms.contains(x)) continue;
    histogram.edges.push_back(x);
    const auto atom_of = [&](AuditSide& side) {
      const bool has_density_only =
          side.Rows() == 0 && !side.ScaleAt(x).IsAtom();
      return has_density_only ? 0
                              : side.MassIn(LineBall{x, kAtomRadius}).Value();
    };
    histogram.target_masses.push_back(atom_of(p));
    histogram.approximation_masses.push_back(atom_of(q));
  }
  return histogram;
}

}  // namespace localmass::core
