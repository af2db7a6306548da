#ifndef LOCALMASS_CLIENT_IO_DRAWS_SLICE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_SLICE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "client/io/draws/box.h"
#include "client/io/draws/variable.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {

// A part of an array, such as w[3,:], as a variable of its own.
struct Slice {
  Variable variable;
  Box box;
};

// Absent unless a key is a range. As in NumPy, numbers count from 0, or from
// the end if they are negative, and a range stops before its second number. Any
// other key is a label.
absl::StatusOr<std::optional<Slice>> FindSlice(const Variable& array,
                                               const core::IndexedName& name);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_SLICE_H_
