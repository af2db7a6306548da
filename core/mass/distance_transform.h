#ifndef CORE_MASS_DISTANCE_TRANSFORM_H_
#define CORE_MASS_DISTANCE_TRANSFORM_H_

#include <array>
#include <cstddef>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/mass/laplace_transform.h"
#include "core/numerics/contour_kernels.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {

// The transform of a Gaussian whose axes are known. It runs the kernels of
// contour_kernels.h over fixed chunks of the axes, so that threads do not
// change its sums.
class DistanceTransform final : public LaplaceTransform {
 public:
  static constexpr size_t kChunk = 8192;

  // The first `axes` of the spectrum's are real, and the rest padding.
  DistanceTransform(const GaussianSpectrum& spectrum, size_t axes,
                    double radius, Work& work);

  AxisSums Scale() override;
  TransformSlopes DerivativesAt(double s) override;
  double TiltTo(double s) override;
  void Evaluate(const NodeShape& shape, double width,
                NodeValues& values) override;
  double ErrorOfLogMass(double rank, double fall) override {
    return spectrum_.ErrorOfLogMass(rank, fall);
  }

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
