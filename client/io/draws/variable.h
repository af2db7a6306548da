#ifndef LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace localmass::io {

// The most numbers that are read from a variable, and from all of them.
inline constexpr int64_t kMaxValues = 100'000'000;

// A v1::Variable, for the readers, which do without protobuf.
struct Variable {
  std::string name;  // Empty for the one variable of a file without names.
  std::vector<int64_t> shape;

  bool operator==(const Variable&) const = default;
};

// The product of extents that are not negative. It stops short of overflow, at
// a value that CheckSize refuses.
int64_t Product(absl::Span<const int64_t> extents);

// Refuses more than kMaxValues.
absl::Status CheckSize(absl::string_view what, int64_t values);

// "w[0,3]", for the element at `offset` in row-major order.
std::string ElementName(const Variable& variable, int64_t offset);

// "(4, 500)"
std::string ShapeText(absl::Span<const int64_t> shape);

// "mu, tau, theta", cut short if there are many.
std::string NameList(absl::Span<const Variable> variables);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_VARIABLE_H_
