#ifndef CORE_NAMING_INDEXED_NAME_H_
#define CORE_NAMING_INDEXED_NAME_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "localmass/core/variable.h"

// How the elements of an array are spelt, by us and by samplers.
namespace localmass::core {

// NumPy's limit. A name with more keys is not taken for an element.
inline constexpr size_t kMostAxes = 32;

// "w[0,3]", "w.1.4", R's "w.1.4." or "theta[Choate]", taken apart.
struct IndexedName {
  // The keys as numbers, if all of them are.
  std::optional<std::vector<int64_t>> Numbers() const;

  absl::string_view array;
  std::vector<std::string> keys;  // One for each axis, without its quotes.
  bool dotted = false;            // Such keys always count from 1.
  bool quoted = false;            // Such keys are labels, never positions.
};

// The result refers to `text`.
std::optional<IndexedName> ParseIndexedName(absl::string_view text);

// Puts the keys in brackets, and in quotes those that would not parse back.
std::string FormatIndexedName(absl::string_view array,
                              absl::Span<const std::string> keys,
                              bool quote_numbers = false);

// The value of a key that is digits alone, and under 2^31.
std::optional<int64_t> KeyNumber(absl::string_view key);

// Splits a list of names at the commas that are outside brackets.
std::vector<absl::string_view> SplitNames(absl::string_view list);

// The indices, from 0, of the element at `offset` in row-major order.
std::vector<int64_t> IndicesAt(absl::Span<const int64_t> shape, int64_t offset);

// That element's name, such as "w[0,3]".
std::string NameAt(const Variable& variable, int64_t offset);

// Its label, or else its name.
std::string LabelAt(const Variable& variable, int64_t offset);

// The label of a single coordinate, or else the variable's name.
std::string LabelOf(const Variable& variable);

}  // namespace localmass::core

#endif  // CORE_NAMING_INDEXED_NAME_H_
