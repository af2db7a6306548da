#ifndef CORE_MASS_DISTANCE_TRANSFORM_H_
#define CORE_MASS_DISTANCE_TRANSFORM_H_

#include <array>
#include <cstddef>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/numerics/contour_kernels.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {

// The Laplace transform of a Gaussian's squared distance from a ball's center,
// in units of the squared radius. It runs the kernels of contour_kernels.h over
// fixed chunks of the axes, so that threads do not change its sums. Call the
// methods in the order in which they are declared.
class DistanceTransform {
 public:
  static constexpr size_t kChunk = 8192;

  // The first `axes` of the spectrum's are real, and the rest padding.
  DistanceTransform(const GaussianSpectrum& spectrum, size_t axes,
                    double radius, Work& work);

  AxisSums Scale();
  TransformSlopes DerivativesAt(double s);
  // Minus the transform's logarithm at s.
  double TiltTo(double s);
  // The transform at the nodes around s, over its value at s.
  void Evaluate(const NodeShape& shape, double width, NodeValues& values);

  // Once this is not OK, the results mean nothing.
  const absl::Status& status() const { return status_; }

 private:
  struct RepeatedAxis {
    double pole;  // The rate, once tilted.
    double count;
  };

  // Joins the results of `kernel(first, count)` on each chunk, in their order.
  template <typename Result, typename Kernel, typename Join>
  void OverChunks(size_t axes, double cost_of_axis, Result& result,
                  Kernel kernel, Join join);

  const GaussianSpectrum& spectrum_;
  const size_t axes_;
  const size_t padded_;
  const double radius_;
  Work& work_;
  absl::Status status_;
  std::array<double, 128> few_;
  std::unique_ptr<double[]> many_;
  double* poles_;     // The rates, once tilted.
  double* energies_;  // The drifts, once tilted.
  absl::InlinedVector<RepeatedAxis, 1> repeated_;
  // What raising the least radius / scale to its bound added to the log mass.
  double log_excess_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_MASS_DISTANCE_TRANSFORM_H_
