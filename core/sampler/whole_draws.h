#ifndef CORE_SAMPLER_WHOLE_DRAWS_H_
#define CORE_SAMPLER_WHOLE_DRAWS_H_

#include <Eigen/Core>
#include <vector>

#include "core/sampler/ensemble.h"
#include "core/sampler/level_curve.h"

namespace localmass::core {

// What slices that failed still showed of the mass.
struct SliceHints {
  struct Rough {
    Eigen::VectorXd direction;
    LevelCurve curve;
  };

  std::vector<Rough> curves;
  std::vector<Eigen::VectorXd> rivals;
};

// About so many draws from a settled ensemble. They are in doubt if its chains
// fail, or never went where the hints, or scouts, find mass.
Ensemble::Outcome DrawWhole(Ensemble& ensemble, int draws, SliceHints hints,
                            GradientSource& source);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_WHOLE_DRAWS_H_
