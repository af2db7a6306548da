#include "core/prepare/independent_coordinates.h"

#include <algorithm>

#include "core/measure/structure.h"

namespace localmass::core {

std::optional<IndependentCoordinates> IndependentCoordinates::Of(
    const Measure& measure) {
  IndependentCoordinates coordinates;
  if (!coordinates.Add(measure, 0)) return std::nullopt;
  return coordinates;
}

bool IndependentCoordinates::Add(const Measure& measure, int64_t first) {
  const auto* product = As<ProductNode>(measure);
  if (product == nullptr) {
    runs_.push_back({first, &measure});
    return IsCoordinatewise(measure);
  }
  for (const Measure& factor : product->factors) {
    if (!Add(factor, first)) return false;
    first += factor.dimension();
  }
  return true;
}

bool IndependentCoordinates::HaveOneLaw() const {
  return runs_.size() == 1 && HasOneLaw(*runs_[0].measure);
}

LineMeasure IndependentCoordinates::LawAt(int64_t coordinate) const {
  const Run& run =
      std::ranges::upper_bound(runs_, coordinate, {}, &Run::first)[-1];
  return CoordinateLaw(*run.measure, coordinate - run.first);
}

}  // namespace localmass::core
