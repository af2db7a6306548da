#ifndef LOCALMASS_CLIENT_IO_DRAWS_SELECT_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SELECT_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/io/draws/options.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// What a file has to choose from.
struct Offer {
  std::vector<Variable> variables;
  // Those that are no parameters, and so are picked only by their full names.
  // A sampler's diagnostics, whose names end in "__", need not be listed.
  std::set<size_t> bookkeeping;
};

// A variable, or an element or slice of it, which is then a variable of its
// own.
struct Pick {
  // Where its elements are in the source, whose shape is given.
  std::vector<int64_t> Offsets(absl::Span<const int64_t> shape) const {
    return listed.empty() ? OffsetsIn(shape, box) : listed;
  }

  Variable variable;
  size_t source = 0;  // Which of the variables offered it comes from.
  Box box;            // Its elements there.
  // A slice that an earlier file keeps in another order has its elements'
  // offsets here, and the whole source for its box.
  std::vector<int64_t> listed;
};

// Applies the options' `renames` and `select`, by the rules in docs/names.md.
// The result is not empty, and has no coordinate twice.
absl::StatusOr<std::vector<Pick>> Select(Offer offer,
                                         const DrawsOptions& options,
                                         std::vector<std::string>& notes);

// The number of coordinates, which stops short of overflow as Product does.
int64_t Dimension(absl::Span<const Pick> picks);

// What each * in `pattern` stands for in `name`, if they match.
std::optional<std::vector<std::string>> MatchStars(absl::string_view pattern,
                                                   absl::string_view name);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SELECT_H_
