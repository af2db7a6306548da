#ifndef CORE_SAMPLER_SLICES_H_
#define CORE_SAMPLER_SLICES_H_

#include <Eigen/Core>
#include <optional>

#include "core/sampler/doubt.h"
#include "core/sampler/march.h"
#include "core/sampler/profile.h"

namespace localmass::core {

struct Slicing {
  // Absent where the slices cannot vouch for nearly all of the mass.
  std::optional<SliceProfile> profile;
  // Why there is no profile, or else why it reaches no farther.
  Doubt doubt = {Doubt::kOutOfReach};
  // The frames' own levels, if there were a few.
  std::optional<LevelCurve> rough;
  // The center of a mode that has much mass, and that the slices miss.
  std::optional<Eigen::VectorXd> rival;
  ChainDraws draws;  // Only with a profile, and if they were asked for.
};

// The marginal density of direction . point, however far out the goals are.
//
// Each slice gets a Gaussian frame, and chains of its own. Neighbours are
// compared at equal z, which cancels a funnel along the axis. `chains` are
// points of the mass, all of which the slices must account for. About `draws`
// draws of the whole density are kept.
Slicing SliceAlong(const Eigen::VectorXd& direction, const ChainDraws& chains,
                   SliceGoals goals, int draws, GradientSource& source);

// The frames' own levels alone, at a small part of the cost.
std::optional<LevelCurve> SketchAlong(const Eigen::VectorXd& direction,
                                      const ChainDraws& chains,
                                      const SliceGoals& goals,
                                      GradientSource& source);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_SLICES_H_
