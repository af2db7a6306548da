#ifndef LOCALMASS_CLIENT_IO_DRAWS_TABLE_PARTS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_TABLE_PARTS_H_

#include <vector>

#include "client/io/table.h"

namespace localmass::io {

// One of the files that were joined into a table, as by cat.
struct TablePart {
  size_t first_row = 0;
  size_t rows = 0;
  std::vector<CsvRows::Comment> comments;  // Their rows count from first_row.
  bool ends_within_a_line = false;
};

// A part starts wherever the header, or the comment that opens the table,
// occurs again. There is at least one.
std::vector<TablePart> SplitJoinedFiles(const Table& table);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_TABLE_PARTS_H_
