#ifndef CORE_TESTING_BLACK_BOX_H_
#define CORE_TESTING_BLACK_BOX_H_

#include <algorithm>
#include <functional>
#include <utility>

#include "core/density/log_density.h"

namespace localmass::core {

// A density that declares nothing, and gives gradients but no Hessian.
class BlackBox final : public PointwiseLogDensity {
 public:
  // It returns the log density and fills in the gradient.
  using ValueAndGradient =
      std::function<double(absl::Span<const double>, Values&)>;

  BlackBox(size_t dimension, ValueAndGradient function)
      : PointwiseLogDensity(dimension), function_(std::move(function)) {}

  absl::StatusOr<double> ValueAt(absl::Span<const double> point,
                                 Work& /*work*/) const override {
    Values gradient(dimension());
    return std::max(function_(point, gradient), kLogFloor);
  }

  absl::StatusOr<Derivatives> Differentiate(absl::Span<const double> point,
                                            DerivativeOrder /*order*/,
                                            Work& /*work*/) const override {
    Derivatives slopes(dimension(), DerivativeOrder::kFirst);
    function_(point, slopes.gradient);
    return slopes;
  }

 private:
  ValueAndGradient function_;
};

// x ~ N(1, 1) and y ~ N(x^2, width), without the constant 1 / (2 pi width).
inline BlackBox Banana(double width) {
  return {2, [width](absl::Span<const double> w, Values& gradient) {
            const double z = (w[1] - w[0] * w[0]) / width;
            gradient = {1 - w[0] + 2 * w[0] * z / width, -z / width};
            return -(Square(w[0] - 1) + z * z) / 2;
          }};
}

}  // namespace localmass::core

#endif  // CORE_TESTING_BLACK_BOX_H_
