#ifndef CORE_SINGULAR_EXTRAPOLATION_H_
#define CORE_SINGULAR_EXTRAPOLATION_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/types/span.h"
#include "core/singular/cooling.h"

namespace localmass::core {

// The limit of t E[K], as far as some levels show it.
struct CoolingLimit {
  enum Status {
    kSettled,
    kTooFewLevels,
    kNoShapeFits,
    kTooWide,
    kFrozen,  // The particles stopped mixing, so that they read too high.
  };

  bool HasFit() const {
    return status != kTooFewLevels && status != kNoShapeFits;
  }

  Status status = kTooFewLevels;
  size_t trusted = 0;  // How many levels, from the first, the islands agree on.
  // The rest need a fit, which ran from this level to the last trusted one.
  size_t first_fitted = 0;
  Estimate coefficient;
  std::optional<int> multiplicity;
  // The best limit with a multiplicity above 1, if any such shape fits.
  std::optional<double> with_logarithm;
};

// Fits many ways of approaching a limit, and keeps every limit that one of them
// allows. docs/methods/learning-coefficients.md has the method.
CoolingLimit Extrapolate(absl::Span<const CoolingLevel> levels,
                         size_t dimension);

// How many levels, from the first, come before the particles stopped mixing.
size_t CountMixingLevels(absl::Span<const CoolingLevel> levels);

}  // namespace localmass::core

#endif  // CORE_SINGULAR_EXTRAPOLATION_H_
