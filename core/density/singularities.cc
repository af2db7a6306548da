#include "core/density/singularities.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

namespace localmass::core {
namespace {

// From how the density compares with a constant.
Singularity::Kind KindOf(int order) {
  return order > 0   ? Singularity::kPole
         : order < 0 ? Singularity::kZero
                     : Singularity::kCorner;
}

void AddLineSpots(const LineMeasure& line, size_t coordinate,
                  std::vector<Singularity>& singularities) {
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  for (const Landmark& mark : landmarks) {
    if (mark.kind == Landmark::kPeak) continue;
    singularities.push_back(
        {KindAt(line, mark), coordinate, {mark.place.high}});
  }
}

void AddCenters(const Component& component,
                std::vector<Singularity>& singularities) {
  for (const auto& [first, measure] : component.blocks) {
    const auto* radial = As<RadialNode>(measure);
    if (radial == nullptr) continue;
    Values center = radial->center;
    center.resize(measure.dimension(), Broadcast(radial->center)[0]);
    const int order = CompareScales(
        radial->profile.ScaleAtCenter(),
        LocalScale::Power(static_cast<double>(measure.dimension()), 0));
    if (order != 0)
      singularities.push_back({KindOf(order), first, std::move(center)});
  }
  for (const auto& [first, likelihood] : component.likelihoods) {
    for (const auto& factor : likelihood->power_logs) {
      const double value = factor.At(kLogZero);
      if (value == 0) continue;
      singularities.push_back(
          {KindOf(value > 0 ? 1 : -1), first, factor.center});
    }
  }
}

}  // namespace

Singularity::Kind KindAt(const LineMeasure& line, const Landmark& mark) {
  if (mark.kind == Landmark::kCorner) return Singularity::kCorner;
  const LocalScale scale = line.ScalesAt(mark.place.high).Total();
  return scale.undecided
             ? Singularity::kPole
             : KindOf(CompareScales(scale, LocalScale::Power(1, 0)));
}

std::vector<Singularity> SingularitiesOf(
    const std::vector<Component>& components) {
  std::vector<Singularity> singularities;
  std::set<std::pair<const LineMeasure*, size_t>> seen;
  for (const Component& component : components) {
    for (size_t j = 0; j < component.coordinates.size(); ++j) {
      const auto& [fixed, line] = component.coordinates[j];
      if (fixed) singularities.push_back({Singularity::kAtom, j, {*fixed}});
      if (line && seen.emplace(line.get(), j).second) {
        AddLineSpots(*line, j, singularities);
      }
    }
    AddCenters(component, singularities);
  }
  const auto key = [](const Singularity& singularity) {
    return std::tie(singularity.first, singularity.place, singularity.kind);
  };
  std::sort(singularities.begin(), singularities.end(),
            [&](const Singularity& a, const Singularity& b) {
              return key(a) < key(b);
            });
  singularities.erase(
      std::unique(singularities.begin(), singularities.end(),
                  [&](const Singularity& a, const Singularity& b) {
                    return key(a) == key(b);
                  }),
      singularities.end());
  return singularities;
}

}  // namespace localmass::core
