#ifndef LOCALMASS_CLIENT_IO_DRAWS_SELECT_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SELECT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// A variable, or one element of it, which is then a variable of its own.
struct Pick {
  Variable variable;
  size_t source = 0;   // Which of the variables offered it comes from.
  int64_t offset = 0;  // Where in that one it starts.
  // Named in brackets, which count from 0 though a user may mean otherwise.
  bool by_brackets = false;
};

// Applies DrawsOptions::select. The result is not empty, and has no coordinate
// twice. A sampler's diagnostics, whose names end in "__", are picked only by
// their full names.
absl::StatusOr<std::vector<Pick>> Select(absl::Span<const Variable> variables,
                                         absl::string_view select);

// The number of coordinates, which stops short of overflow as Product does.
int64_t Dimension(absl::Span<const Pick> picks);

// "w[0,3]" or "w.1.4" taken apart, with the indices as they are written.
struct IndexedName {
  absl::string_view base;
  std::vector<int64_t> index;
  bool brackets = false;
};
std::optional<IndexedName> SplitIndex(absl::string_view name);

// What each * in `pattern` stands for in `name`, if they match.
std::optional<std::vector<std::string>> MatchStars(absl::string_view pattern,
                                                   absl::string_view name);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SELECT_H_
