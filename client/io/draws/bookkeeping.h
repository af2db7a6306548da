#ifndef LOCALMASS_CLIENT_IO_DRAWS_BOOKKEEPING_H_
#define LOCALMASS_CLIENT_IO_DRAWS_BOOKKEEPING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/draws/weights.h"
#include "client/io/table.h"

// A table's columns, sorted into parameters and what programs save beside them.
namespace localmass::io {

enum class ColumnRole {
  kParameter,
  kChain,
  kDrawNumber,
  kRowName,
  kDiagnostic,  // But for Stan's, which Select knows by their names.
  kWords,
};

// Each column's role, as far as the header tells.
std::vector<ColumnRole> RolesByName(const std::vector<std::string>& columns,
                                    NameSource names);

// Judges also by the cells in `rows`, which is not empty.
absl::StatusOr<std::vector<ColumnRole>> AssignRoles(
    const Table& table, absl::Span<const size_t> rows, NameSource names);

// Sentences on the columns that are no parameters.
std::vector<std::string> NotesOnRoles(const std::vector<std::string>& columns,
                                      absl::Span<const ColumnRole> roles);

// Brings each chain's rows together, in the order of their draws' numbers if
// these are distinct, and returns the chains' lengths.
absl::StatusOr<std::vector<int64_t>> SortIntoChains(
    const Table& table, absl::Span<const ColumnRole> roles,
    std::vector<size_t>& rows);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_BOOKKEEPING_H_
