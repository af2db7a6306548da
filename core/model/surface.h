#ifndef CORE_MODEL_SURFACE_H_
#define CORE_MODEL_SURFACE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/spots.h"
#include "core/sampling/term.h"

namespace localmass::core {

// The logarithm of a density on R^d, exactly as it is: a sum of terms with no
// fixed coordinate, times some likelihoods.
class Surface {
 public:
  Surface(std::vector<Term> terms,
          const std::vector<std::shared_ptr<const Likelihood>>& likelihoods);

  // With a positive `barrier`, that times the log of each hard wall's margin is
  // added. The height is kLogZero behind a wall, and where it has no value.
  absl::StatusOr<double> Height(const Values& point, double barrier,
                                Work& work) const;
  // Beside a corner they are those of that side.
  absl::StatusOr<Derivatives> Differentiate(const Values& point, double barrier,
                                            Work& work) const;

  const std::vector<Spot>& spots() const { return spots_; }
  // The least margin of a hard wall. Infinite where there is none.
  double MarginAt(const Values& point) const;
  bool HasFormula() const { return shared_.HasFormula(); }
  // How far rounding may move a height of this size.
  double Noise(double height) const;

 private:
  std::vector<Term> terms_;
  Term shared_;  // Holds only the weighings that all the terms have.
  std::vector<Spot> spots_;
  double cost_ = 30;
  double cost_of_derivatives_ = 0;
  double rows_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_MODEL_SURFACE_H_
