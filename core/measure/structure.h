#ifndef CORE_MEASURE_STRUCTURE_H_
#define CORE_MEASURE_STRUCTURE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/family/line_measure.h"
#include "core/measure/node.h"

namespace localmass::core {

// The schema's name for the measure's kind, such as "horseshoe" or "mixture".
const char* KindName(const Measure& measure);

// "horseshoe in 3 dimensions"
std::string Describe(const Measure& measure);

// Whether the coordinates are independent, each with a law on the line.
// Products are not counted: operations take them factor by factor.
bool IsCoordinatewise(const Measure& measure);

// Whether the measure is coordinatewise, with the same law in every coordinate.
bool HasOneLaw(const Measure& measure);

// UNIMPLEMENTED unless CoordinateLaw serves the measure, as it does all but
// draws, and radial laws and posteriors off the line. The message starts with
// `name`.
absl::Status CheckCoordinateLaws(absl::string_view name,
                                 const Measure& measure);

// The measures that it is made of. A posterior's prior is not one of them.
absl::Span<const Measure> PartsOf(const Measure& measure);

// Finds the normaliser of each posterior within the measure that lacks one.
absl::Status NormalisePosteriors(const Measure& measure,
                                 const Context& context);

// What stands in for a posterior or a derived measure where its marginals are
// wanted: its closed form, or draws. Any other measure stands for itself.
// Normalises.
absl::StatusOr<Measure> ForMarginals(const Measure& measure,
                                     const Context& context);

// The depth of a measure that holds `parts`. Refuses those that none may hold.
absl::StatusOr<int> DepthAbove(absl::string_view name,
                               absl::Span<const Measure> parts);

// The marginal law of one coordinate.
LineMeasure CoordinateLaw(const Measure& measure, int64_t coordinate);

// Whether the two are built alike, from equal numbers.
bool AreIdentical(const Measure& a, const Measure& b);

// Absent unless the measure itself is a mixture that was stretched from the
// line. No single coordinate's law depends on what it warns of.
std::optional<Warning> SharedComponentWarning(const Measure& measure);

}  // namespace localmass::core

#endif  // CORE_MEASURE_STRUCTURE_H_
