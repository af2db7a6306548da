#ifndef LOCALMASS_CLIENT_IO_DRAWS_DRAW_STORE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_DRAW_STORE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/draws/scratch_file.h"
#include "client/parts/coordinate_source.h"

namespace localmass::io {

// A matrix with a draw in each row, which is written by rows and read by
// columns. Its first bands of rows stay in memory. The rest go to a temporary
// file, each one column after another.
class DrawStore {
 public:
  static constexpr int64_t kUsualNumbersInMemory = 8 << 20;

  explicit DrawStore(int64_t columns = 0,
                     int64_t numbers_in_memory = kUsualNumbersInMemory)
      : columns_(columns), room_in_memory_(numbers_in_memory) {}

  // How many rows to add at a time, if so many numbers are read for each.
  static int64_t RowsInBand(int64_t numbers_in_row);

  int64_t columns() const { return columns_; }
  int64_t rows() const { return order_.empty() ? stored_ : std::ssize(order_); }

  // One row after another. Not after Rearrange.
  absl::Status AddBand(std::vector<double> values);
  // Keeps these rows in this order. There is at least one, and they may repeat.
  void Rearrange(std::vector<int64_t> rows);
  // Adds the rows of `more`. If `columns` are given, they say where it has each
  // of these.
  absl::Status Append(DrawStore more, absl::Span<const int64_t> columns);

  // Writes these columns of every row, one row after another. Any number of
  // threads may call it at once.
  absl::Status Read(absl::Span<const parts::Run> runs, double* values) const;
  absl::StatusOr<std::vector<double>> ReadAll() const;

 private:
  struct Band {
    int64_t rows = 0;
    std::vector<double> values;
    std::shared_ptr<const ScratchFile> file;  // In place of the values.
    int64_t start = 0;
  };

  absl::Status ReadBand(const Band& band, absl::Span<const parts::Run> runs,
                        int64_t width, double* values) const;
  std::vector<int64_t> StoredRows() const;

  int64_t columns_;
  int64_t room_in_memory_;
  std::vector<Band> bands_;
  int64_t stored_ = 0;
  std::vector<int64_t> order_;  // Of the stored rows. Empty: as they came.
  std::shared_ptr<ScratchFile> file_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_DRAW_STORE_H_
