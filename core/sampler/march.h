#ifndef CORE_SAMPLER_MARCH_H_
#define CORE_SAMPLER_MARCH_H_

#include <Eigen/Core>
#include <vector>

#include "absl/types/span.h"
#include "core/sampler/frame.h"
#include "core/sampler/level_curve.h"

namespace localmass::core {

// Which places of an axis an answer depends on.
struct SliceGoals {
  // The slices pass these, until the mass left is a slight part of their tails.
  std::vector<double> places;
  // Likewise, unless the density falls by a factor of e^200 first.
  std::vector<double> optional_places;
  // Where the density may have a spike or a kink that slices would step over.
  std::vector<double> special_places;
  // Past these, points cannot be told from a bound.
  double lowest = -kInfinity;
  double highest = kInfinity;
};

// Fits frames from the middle of `typical` points outwards, as far apart as
// their change allows. They come in rising order. There may be too few for the
// goals, or none.
std::vector<Frame> MarchThroughSlices(const SliceAxis& axis,
                                      const FrameFitter& fitter,
                                      const Eigen::MatrixXd& typical,
                                      const SliceGoals& goals,
                                      GradientSource& source);

// Adds frames that close in on `place`, if the density is not smooth there at
// the scale of the slices. False if no such frames can resolve it.
bool RefineSlicesAt(double place, const SliceAxis& axis,
                    const FrameFitter& fitter, std::vector<Frame>& frames,
                    GradientSource& source);

// Of the frames' own levels, which need no sampling and are rough.
LevelCurve RoughCurveOf(absl::Span<const Frame> frames);

}  // namespace localmass::core

#endif  // CORE_SAMPLER_MARCH_H_
