#include "core/prepare/distance.h"

#include <cmath>
#include <limits>

namespace localmass::core {
namespace {

static_assert(std::numeric_limits<long double>::max_exponent >= 4096,
              "the square of every double must fit in a long double");

Distance FromSquare(long double square) {
  const long double root = std::sqrt(square);
  const auto value = static_cast<double>(root);
  return {.value = value, .error = value == root ? 0 : kEpsilon * value};
}

}  // namespace

Distance DistanceBetween(Broadcast a, Broadcast b, int64_t dimension) {
  const auto square_at = [&](int64_t i) {
    const long double difference = static_cast<long double>(a[i]) - b[i];
    return difference * difference;
  };
  if (a.IsConstant() && b.IsConstant()) {
    return FromSquare(square_at(0) * static_cast<long double>(dimension));
  }
  long double square = 0;
  for (int64_t i = 0; i < dimension; ++i) square += square_at(i);
  return FromSquare(square);
}

Distance Hypotenuse(const Distance& a, const Distance& b) {
  const long double first = a.value;
  const long double second = b.value;
  Distance length = FromSquare(first * first + second * second);
  length.error += a.error + b.error;
  return length;
}

}  // namespace localmass::core
