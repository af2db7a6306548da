#ifndef LOCALMASS_CLIENT_IO_CELLS_IN_PLACE_H_
#define LOCALMASS_CLIENT_IO_CELLS_IN_PLACE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "client/io/file_bytes.h"

namespace localmass::io {

// Lines of cells without quotes, which stay in their file. Its index takes a
// fiftieth of their size, and little of the file is resident at a time. It is
// for one thread.
class CellsInPlace {
 public:
  struct Line {
    size_t start = 0;
    size_t first_block = 0;
    uint32_t bytes = 0;
    uint32_t cells = 0;
  };

  CellsInPlace() = default;
  CellsInPlace(FileBytes file, char separator)
      : file_(std::move(file)), separator_(separator) {}

  // `text` lies in the file.
  Line Add(absl::string_view text);

  // Cells are not trimmed. The column is less than the line's cells.
  absl::string_view Cell(const Line& line, size_t column) const;
  void AppendCells(const Line& line,
                   std::vector<absl::string_view>& cells) const;

 private:
  absl::string_view Visit(const Line& line) const;

  FileBytes file_;
  char separator_ = ',';
  // For each whole block of bytes, the separators in its line up to its end.
  std::vector<uint32_t> separators_;
  mutable size_t last_visited_ = SIZE_MAX;
  mutable size_t resident_bytes_ = 0;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CELLS_IN_PLACE_H_
