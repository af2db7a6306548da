#ifndef CORE_NUMERICS_DERIVATIVES_H_
#define CORE_NUMERICS_DERIVATIVES_H_

#include <cstddef>
#include <vector>

#include "absl/types/span.h"

namespace localmass::core {

enum class DerivativeOrder { kFirst, kSecond };

// Of a function on the line.
struct Slopes {
  double first = 0;
  double second = 0;
};

// A function's derivatives at one point, per `unit` of length. To the first
// order they hold no Hessian, and take linear time and memory.
struct Derivatives {
  explicit Derivatives(size_t dimension,
                       DerivativeOrder order = DerivativeOrder::kSecond,
                       double unit = 1)
      : unit(unit),
        gradient(dimension),
        hessian(order == DerivativeOrder::kSecond ? dimension * dimension : 0) {
  }

  size_t dimension() const { return gradient.size(); }
  bool HasHessian() const { return !hessian.empty(); }
  DerivativeOrder order() const {
    return HasHessian() ? DerivativeOrder::kSecond : DerivativeOrder::kFirst;
  }
  double& Second(size_t i, size_t j) { return hessian[i * dimension() + j]; }
  double Second(size_t i, size_t j) const {
    return hessian[i * dimension() + j];
  }

  // Adds a function of one coordinate, whose slopes are in these units.
  void Add(size_t coordinate, const Slopes& slopes);
  // Adds a multiple of a function of the coordinates from `first` on.
  void Add(const Derivatives& other, double times = 1, size_t first = 0);
  // Adds outer(inner / length), where `inner` is such a function. The length is
  // kept apart because its square may overflow.
  void AddComposition(const Slopes& outer, const Derivatives& inner,
                      size_t first = 0, double length = 1);

  // With only these coordinates free.
  Derivatives In(absl::Span<const size_t> coordinates) const;

  double unit;
  std::vector<double> gradient;
  std::vector<double> hessian;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_DERIVATIVES_H_
