#include "core/numerics/derivatives.h"

namespace localmass::core {

void Derivatives::Add(size_t coordinate, const Slopes& slopes) {
  gradient[coordinate] += slopes.first;
  if (HasHessian()) Second(coordinate, coordinate) += slopes.second;
}

void Derivatives::Add(const Derivatives& other, double times, size_t first) {
  const double ratio = unit / other.unit;
  const size_t columns =
      HasHessian() && other.HasHessian() ? other.dimension() : 0;
  for (size_t i = 0; i < other.dimension(); ++i) {
    gradient[first + i] += times * ratio * other.gradient[i];
    for (size_t j = 0; j < columns; ++j) {
      Second(first + i, first + j) +=
          times * ratio * ratio * other.Second(i, j);
    }
  }
}

void Derivatives::AddComposition(const Slopes& outer, const Derivatives& inner,
                                 size_t first, double length) {
  if (outer.first == 0 && outer.second == 0) return;
  Add(inner, outer.first / length, first);
  const double gain = unit / inner.unit / length;
  for (size_t i = 0; HasHessian() && i < inner.dimension(); ++i) {
    for (size_t j = 0; j < inner.dimension(); ++j) {
      Second(first + i, first + j) += outer.second *
                                      (gain * inner.gradient[i]) *
                                      (gain * inner.gradient[j]);
    }
  }
}

Derivatives Derivatives::In(absl::Span<const size_t> coordinates) const {
  Derivatives kept(coordinates.size(), order());
  for (size_t i = 0; i < coordinates.size(); ++i) {
    kept.gradient[i] = gradient[coordinates[i]];
    for (size_t j = 0; HasHessian() && j < coordinates.size(); ++j) {
      kept.Second(i, j) = Second(coordinates[i], coordinates[j]);
    }
  }
  return kept;
}

}  // namespace localmass::core
