#ifndef LOCALMASS_CLIENT_IO_DRAWS_BOOKKEEPING_H_
#define LOCALMASS_CLIENT_IO_DRAWS_BOOKKEEPING_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/table.h"

namespace localmass::io {

// A table's columns, sorted into draws and what programs save beside them.
struct ColumnRoles {
  std::vector<size_t> draws;
  std::optional<size_t> chain;
  std::optional<size_t> log_weight;
};

// Judges by the names, and by the cells in `rows`, which is not empty. Row
// names and counters get no role, nor on request do columns of words.
absl::StatusOr<ColumnRoles> AssignRoles(const Table& table,
                                        absl::Span<const size_t> rows,
                                        bool leave_out_words,
                                        std::vector<std::string>& notes);

// Brings each chain's rows together, in their order, and returns the lengths.
absl::StatusOr<std::vector<int64_t>> SortIntoChains(const Table& table,
                                                    size_t chain_column,
                                                    std::vector<size_t>& rows);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_BOOKKEEPING_H_
