#ifndef CORE_DRAWS_EXPONENT_H_
#define CORE_DRAWS_EXPONENT_H_

#include <optional>

#include "absl/types/span.h"
#include "core/draws/window.h"
#include "localmass/core/answer.h"

namespace localmass::core {

struct Surroundings {
  double multiplicity = 1;  // How many draws share each distance.
  bool at_edge = false;     // Of the draws' range.
};

struct ExponentFit {
  Estimate exponent;
  size_t window = 0;  // The one that it comes from.
};

// The a of a mass like r^a, from the widest window that a NearLaw describes.
// Absent where none does.
std::optional<ExponentFit> FitExponent(absl::Span<const Window> windows,
                                       const Surroundings& around);

// log C, for a mass like C r^a with a known exponent.
std::optional<Estimate> FitLogConstant(const Window& window, double exponent,
                                       const Surroundings& around);

}  // namespace localmass::core

#endif  // CORE_DRAWS_EXPONENT_H_
