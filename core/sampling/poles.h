#ifndef CORE_SAMPLING_POLES_H_
#define CORE_SAMPLING_POLES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/section.h"

namespace localmass::core {

// A point of a section around which the mass is like r^exponent.
struct Pole {
  Values place;
  double exponent = 0;
};

// The centers of power-log factors and radial laws that lie in the section.
// Warns where these, or a coordinate's own poles, hold mass at distances that
// doubles cannot tell from 0.
absl::StatusOr<std::vector<Pole>> PolesOf(const Section& section, Work& work);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_POLES_H_
