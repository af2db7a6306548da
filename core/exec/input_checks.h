#ifndef CORE_EXEC_INPUT_CHECKS_H_
#define CORE_EXEC_INPUT_CHECKS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/exec/field_error.h"
#include "localmass/core/context.h"

namespace localmass::core {

// Bounds on inputs, which leave room for their sums and reciprocals.
inline constexpr double kLargestInput = 1e300;
inline constexpr double kSmallestScale = 1e-300;

enum class Rule {
  kReal,
  kScale,        // Positive.
  kShape,        // Positive, and small enough to be told from its neighbours.
  kProbability,  // In [0, 1].
  kRadius,       // Positive; may be infinite.
};

// The shortest text that reads back as `value`.
std::string ExactText(double value);

// INVALID_ARGUMENT: "<name> is <value>; it must <requirement>".
absl::Status BadValue(absl::string_view name, double value,
                      absl::string_view requirement);

// "<name>[<index>]"
std::string ElementName(absl::string_view name, size_t index);

absl::Status CheckValue(absl::string_view name, double value, Rule rule);
absl::Status CheckValues(absl::string_view name,
                         absl::Span<const double> values, Rule rule);

// A point has no value (the origin), one for all coordinates, or one for each.
absl::Status CheckPoint(absl::string_view name, absl::Span<const double> point,
                        int64_t dimension);

absl::Status CheckAlpha(double alpha);
absl::Status CheckContext(const Context& context);

}  // namespace localmass::core

#endif  // CORE_EXEC_INPUT_CHECKS_H_
