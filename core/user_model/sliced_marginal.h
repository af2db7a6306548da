#ifndef CORE_USER_MODEL_SLICED_MARGINAL_H_
#define CORE_USER_MODEL_SLICED_MARGINAL_H_

#include <optional>
#include <utility>

#include "core/sampler/profile.h"
#include "core/user_model/link.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/mass_index.h"

namespace localmass::core {

// What slices say of one parameter, on its own scale.
class SlicedMarginal {
 public:
  // The law as a measure, for the calls that compare it with another.
  struct Tabulated {
    Measure measure;
    // Of the logarithm of the smallest balls' masses at the center. Absent
    // where the slices do not settle how those vanish.
    std::optional<double> limit_error;
  };

  SlicedMarginal(SliceProfile profile, const Link& link, double median_place)
      : profile_(std::move(profile)),
        link_(link),
        median_place_(median_place) {}

  // An undetermined mass has an interval that says so.
  BallMass MassIn(double center, double radius) const;
  MassIndex IndexAt(double center) const;
  // `log_error` goes with every mass that an audit reads from it.
  Tabulated TabulateAround(double center, double log_error = 0) const;

  // The largest error of the log mass of a tail that holds 1% or more.
  double BulkError() const;
  // The slices end here. A bound whose exponent they settle counts as reached.
  double LastValue(Side side) const;

 private:
  std::optional<Side> BoundAt(double center) const;
  MassIndex IndexAtBound(Side side) const;

  SliceProfile profile_;
  Link link_;
  double median_place_;
};

}  // namespace localmass::core

#endif  // CORE_USER_MODEL_SLICED_MARGINAL_H_
