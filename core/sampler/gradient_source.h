#ifndef CORE_SAMPLER_GRADIENT_SOURCE_H_
#define CORE_SAMPLER_GRADIENT_SOURCE_H_

#include <Eigen/Core>
#include <cstdint>

#include "core/density/log_density.h"
#include "core/exec/work.h"
#include "core/numerics/hashed_random.h"

namespace localmass::core {

// Here and in all of this layer, a point is a column.
struct Evaluated {
  Eigen::VectorXd logs;
  Eigen::MatrixXd gradients;  // 0 where there is no mass.
};

// A density's values and gradients, a block at a time, and the random numbers
// of the samplers that ask for them. It refers to the density and the work.
//
// After a failure or an interruption no point has mass, and status() has the
// cause. So a sampler need only check ok() in its loops.
class GradientSource {
 public:
  GradientSource(const LogDensity& density, Work& work)
      : density_(density), work_(work), random_(work.context().seed) {}

  Evaluated At(const Eigen::MatrixXd& points);
  // Notes a product or a decomposition of a matrix with these sides.
  void SpendOnAlgebra(Eigen::Index long_side, Eigen::Index short_side);

  double Uniform() { return random_.Uniform(); }
  Eigen::MatrixXd Normals(Eigen::Index rows, Eigen::Index columns);

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  int64_t gradients() const { return gradients_; }
  double precision() const { return density_.Precision(); }

 private:
  const LogDensity& density_;
  Work& work_;
  HashedRandom random_;
  absl::Status status_;
  int64_t gradients_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_GRADIENT_SOURCE_H_
