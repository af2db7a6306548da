#include "core/model/spots.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

namespace localmass::core {
namespace {

// From how the density compares with a constant.
Spot::Kind KindOf(int order) {
  return order > 0 ? Spot::kPole : order < 0 ? Spot::kZero : Spot::kCorner;
}

void AddLineSpots(const LineMeasure& line, size_t coordinate,
                  std::vector<Spot>& spots) {
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  for (const Landmark& mark : landmarks) {
    if (mark.kind == Landmark::kPeak) continue;
    spots.push_back({KindAt(line, mark), coordinate, {mark.place.high}});
  }
}

void AddCenters(const Term& term, std::vector<Spot>& spots) {
  for (const auto& [first, measure] : term.blocks) {
    const auto* radial = As<RadialNode>(measure);
    if (radial == nullptr) continue;
    Values center = radial->center;
    center.resize(measure.dimension(), Broadcast(radial->center)[0]);
    const int order = CompareScales(
        radial->profile.ScaleAtCenter(),
        LocalScale::Power(static_cast<double>(measure.dimension()), 0));
    if (order != 0) spots.push_back({KindOf(order), first, std::move(center)});
  }
  for (const auto& [first, likelihood] : term.weighings) {
    for (const auto& factor : likelihood->power_logs) {
      const double value = factor.At(kLogZero);
      if (value == 0) continue;
      spots.push_back({KindOf(value > 0 ? 1 : -1), first, factor.center});
    }
  }
}

}  // namespace

bool Spot::IsNear(const Values& point, const Values& reach) const {
  for (size_t j = 0; j < place.size(); ++j) {
    if (std::abs(point[first + j] - place[j]) > reach[first + j]) return false;
  }
  return true;
}

void Spot::MoveOnto(Values& point) const {
  std::ranges::copy(place, &point[first]);
}

Spot::Kind KindAt(const LineMeasure& line, const Landmark& mark) {
  if (mark.kind == Landmark::kCorner) return Spot::kCorner;
  const LocalScale scale = line.ScalesAt(mark.place.high).Total();
  return scale.undecided
             ? Spot::kPole
             : KindOf(CompareScales(scale, LocalScale::Power(1, 0)));
}

std::vector<Spot> SpotsOf(const std::vector<Term>& terms) {
  std::vector<Spot> spots;
  std::set<std::pair<const LineMeasure*, size_t>> seen;
  for (const Term& term : terms) {
    for (size_t j = 0; j < term.coordinates.size(); ++j) {
      const auto& [fixed, line] = term.coordinates[j];
      if (fixed) spots.push_back({Spot::kAtom, j, {*fixed}});
      if (line && seen.emplace(line.get(), j).second) {
        AddLineSpots(*line, j, spots);
      }
    }
    AddCenters(term, spots);
  }
  const auto key = [](const Spot& spot) {
    return std::tie(spot.first, spot.place, spot.kind);
  };
  std::sort(spots.begin(), spots.end(),
            [&](const Spot& a, const Spot& b) { return key(a) < key(b); });
  spots.erase(std::unique(spots.begin(), spots.end(),
                          [&](const Spot& a, const Spot& b) {
                            return key(a) == key(b);
                          }),
              spots.end());
  return spots;
}

}  // namespace localmass::core
