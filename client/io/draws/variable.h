#ifndef LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "localmass/core/variable.h"

namespace localmass::io {

// The most numbers that are read from a variable, and from all of them.
inline constexpr int64_t kMaxValues = 100'000'000;

// The most elements of one variable that are given labels.
inline constexpr int64_t kMaxLabels = 2'000'000;

// The readers do without protobuf. The one variable of a file without names has
// an empty name.
using Variable = core::Variable;

// The product of extents that are not negative. It stops short of overflow, at
// a value that CheckSize refuses.
int64_t Product(absl::Span<const int64_t> extents);

// Refuses more than kMaxValues.
absl::Status CheckSize(absl::string_view what, int64_t values);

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
