#include "core/numerics/chebyshev.h"

#include <cmath>
#include <cstddef>
#include <numbers>

namespace localmass::core {
namespace {

constexpr size_t kCount = ChebyshevValues().size();

// T_degree at each node.
ChebyshevValues Basis(size_t degree) {
  ChebyshevValues values;
  for (size_t j = 0; j < kCount; ++j) {
    values[j] = static_cast<double>(std::cos(std::numbers::pi_v<long double> *
                                             degree * (j + 0.5L) / kCount));
  }
  return values;
}

// Its values are also the weights of the barycentric formula.
const ChebyshevValues& LastBasis() {
  static const ChebyshevValues values = Basis(kCount - 1);
  return values;
}

}  // namespace

const ChebyshevValues& ChebyshevNodes() {
  static const ChebyshevValues nodes = Basis(1);
  return nodes;
}

double Interpolate(const ChebyshevValues& values, double t) {
  const ChebyshevValues& nodes = ChebyshevNodes();
  const ChebyshevValues& weights = LastBasis();
  double above = 0;
  double below = 0;
  for (size_t j = 0; j < kCount; ++j) {
    if (t == nodes[j]) return values[j];
    const double weight = weights[j] / (t - nodes[j]);
    above += weight * values[j];
    below += weight;
  }
  return above / below;
}

double TruncationError(const ChebyshevValues& values) {
  static const ChebyshevValues next_to_last_basis = Basis(kCount - 2);
  double last = 0;
  double next_to_last = 0;
  for (size_t j = 0; j < kCount; ++j) {
    last += LastBasis()[j] * values[j];
    next_to_last += next_to_last_basis[j] * values[j];
  }
  return (std::abs(last) + std::abs(next_to_last)) * 2 / kCount;
}

}  // namespace localmass::core
