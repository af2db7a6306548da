#ifndef CORE_MODEL_ASCENT_H_
#define CORE_MODEL_ASCENT_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/model/curvature.h"
#include "core/model/surface.h"

namespace localmass::core {

// Where a climb ended, and why there.
struct Summit {
  enum Kind {
    kPeak,     // Smooth, and curved in every direction.
    kCorner,   // Some coordinates rest on kinks or jumps of the prior.
    kEdge,     // On a hard wall, or an end of the prior's support.
    kFlat,     // Its Hessian is singular.
    kRunaway,  // The height rises toward a limit that no point attains.
    kCliff,    // Stopped by points that have no density.
    kRough,    // Stopped by a formula's kink.
    kPole,     // It closed in on an infinite density.
    kLost,     // It was still rising after every step allowed.
  };

  // Whether `point` is a maximum, to rounding.
  bool IsLocated() const;

  Kind kind = kLost;
  Values point;
  double height = kLogZero;
  Shape shape;  // The Gaussian of its curvature.
  double least_eigenvalue = 0;
  std::vector<size_t> culprits;  // The coordinates that its kind is about.
};

// Newton's method from each start that has a density. The highest comes first,
// and two that are located are distinct.
absl::StatusOr<std::vector<Summit>> Ascend(const Surface& surface,
                                           const std::vector<Values>& starts,
                                           Work& work);

// Whether the two heights agree to within what a climb can tell apart.
bool AreLevel(const Summit& a, const Summit& b);

}  // namespace localmass::core

#endif  // CORE_MODEL_ASCENT_H_
