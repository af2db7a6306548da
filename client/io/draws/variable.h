#ifndef LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "localmass/core/variable.h"

namespace localmass::io {

// The most elements of one variable that are given labels.
inline constexpr int64_t kMaxLabels = 2'000'000;

// The readers do without protobuf. The one variable of a file without names has
// an empty name.
using Variable = core::Variable;

// No file holds so many numbers. It leaves room to multiply by the size of one,
// and to add two such counts.
inline constexpr int64_t kCeilingOfProducts = int64_t{1} << 56;

// The product of extents that are not negative, or kCeilingOfProducts if less.
int64_t Product(absl::Span<const int64_t> extents);

// Refuses a selection of more than DrawsOptions::max_numbers.
absl::Status CheckLimit(int64_t numbers, std::optional<int64_t> max_numbers);

// Refuses more numbers than the 2 GiB of a protobuf message.
absl::Status CheckFitsAMessage(int64_t numbers);

// Refuses names, labels and dimensions that are not UTF-8.
absl::Status CheckNames(absl::Span<const Variable> variables);

// Whether `name` is an element of `whole`, as "r[308,Intercept]" is of "r", or
// a part of a complex number or of one of Stan's tuples, as "z.real" and "t:1"
// are.
bool IsPartOf(absl::string_view name, absl::string_view whole);

// "(4, 500)"
std::string ShapeText(absl::Span<const int64_t> shape);

// "mu, tau, theta", cut short if there are many.
std::string NameList(absl::Span<const Variable> variables);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_
