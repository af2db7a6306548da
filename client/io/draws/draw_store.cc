#include "client/io/draws/draw_store.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

constexpr int64_t kNumbersInBand = 2 << 20;
// A piece of this size is transposed while it is in the processor's cache.
constexpr int64_t kNumbersInPiece = 32 << 10;

// to[j * to_stride + i] = from[i * from_stride + j]
void CopyTransposed(const double* from, int64_t from_stride, int64_t rows,
                    int64_t columns, double* to, int64_t to_stride) {
  constexpr int64_t kRowsAtOnce = 8;
  for (int64_t first = 0; first < rows; first += kRowsAtOnce) {
    const int64_t end = std::min(first + kRowsAtOnce, rows);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = first; i < end; ++i)
        to[j * to_stride + i] = from[i * from_stride + j];
    }
  }
}

int64_t ColumnsInPiece(int64_t rows) {
  return std::max<int64_t>(kNumbersInPiece / rows, 1);
}

}  // namespace

int64_t DrawStore::RowsInBand(int64_t numbers_in_row) {
  return std::max<int64_t>(kNumbersInBand / numbers_in_row, 1);
}

absl::Status DrawStore::AddBand(std::vector<double> values) {
  const int64_t rows = std::ssize(values) / columns_;
  stored_ += rows;
  if (std::ssize(values) <= room_in_memory_) {
    room_in_memory_ -= std::ssize(values);
    bands_.push_back({rows, std::move(values)});
    return absl::OkStatus();
  }
  if (file_ == nullptr) {
    LOCALMASS_ASSIGN_OR_RETURN(file_, ScratchFile::Create());
  }
  bands_.push_back({.rows = rows, .file = file_, .start = file_->size()});
  std::vector<double> piece;
  for (int64_t first = 0; first < columns_; first += ColumnsInPiece(rows)) {
    const int64_t count = std::min(ColumnsInPiece(rows), columns_ - first);
    piece.resize(rows * count);
    CopyTransposed(&values[first], columns_, rows, count, piece.data(), rows);
    LOCALMASS_RETURN_IF_ERROR(
        file_->Append({reinterpret_cast<const char*>(piece.data()),
                       piece.size() * sizeof(double)}));
  }
  return absl::OkStatus();
}

void DrawStore::Rearrange(std::vector<int64_t> rows) {
  if (!order_.empty()) {
    for (int64_t& row : rows) row = order_[row];
  }
  order_ = std::move(rows);
}

std::vector<int64_t> DrawStore::StoredRows() const {
  if (!order_.empty()) return order_;
  std::vector<int64_t> rows(stored_);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

absl::Status DrawStore::Append(DrawStore more,
                               absl::Span<const int64_t> columns) {
  if (!order_.empty() || !more.order_.empty()) {
    if (order_.empty()) order_ = StoredRows();
    for (const int64_t row : more.StoredRows()) order_.push_back(stored_ + row);
  }
  for (Band& band : more.bands_) {
    if (band.file != nullptr && columns.empty()) {
      stored_ += band.rows;
      bands_.push_back(std::move(band));
      continue;
    }
    std::vector<double> values = std::move(band.values);
    if (band.file != nullptr) {
      values.resize(band.rows * columns_);
      LOCALMASS_RETURN_IF_ERROR(
          ReadBand(band, {{0, columns_}}, columns_, values.data()));
    }
    std::vector<double> row(columns.size());
    for (int64_t i = 0; i < band.rows && !columns.empty(); ++i) {
      double* stored = &values[i * columns_];
      for (int64_t j = 0; j < columns_; ++j) row[j] = stored[columns[j]];
      std::copy(row.begin(), row.end(), stored);
    }
    LOCALMASS_RETURN_IF_ERROR(AddBand(std::move(values)));
  }
  return absl::OkStatus();
}

absl::Status DrawStore::Read(absl::Span<const parts::Run> runs,
                             double* values) const {
  int64_t width = 0;
  for (const parts::Run& run : runs) width += run.count;
  if (width == 0) return absl::OkStatus();
  std::vector<double> as_stored(order_.empty() ? 0 : stored_ * width);
  double* next = order_.empty() ? values : as_stored.data();
  for (const Band& band : bands_) {
    LOCALMASS_RETURN_IF_ERROR(ReadBand(band, runs, width, next));
    next += band.rows * width;
  }
  for (const int64_t row : order_)
    values = std::copy_n(&as_stored[row * width], width, values);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> DrawStore::ReadAll() const {
  std::vector<double> values(rows() * columns_);
  LOCALMASS_RETURN_IF_ERROR(Read({{0, columns_}}, values.data()));
  return values;
}

absl::Status DrawStore::ReadBand(const Band& band,
                                 absl::Span<const parts::Run> runs,
                                 int64_t width, double* values) const {
  if (band.file == nullptr) {
    for (int64_t row = 0; row < band.rows; ++row) {
      const double* stored = band.values.data() + row * columns_;
      for (const parts::Run& run : runs)
        values = std::copy_n(stored + run.first, run.count, values);
    }
    return absl::OkStatus();
  }
  const int64_t step = ColumnsInPiece(band.rows);
  const int64_t bytes_in_column = band.rows * int64_t{sizeof(double)};
  std::vector<double> piece;
  for (const parts::Run& run : runs) {
    for (int64_t done = 0; done < run.count; done += step) {
      const int64_t count = std::min(step, run.count - done);
      piece.resize(count * band.rows);
      LOCALMASS_RETURN_IF_ERROR(
          band.file->Read(band.start + (run.first + done) * bytes_in_column,
                          absl::MakeSpan(piece)));
      CopyTransposed(piece.data(), band.rows, count, band.rows, values, width);
      values += count;
    }
  }
  return absl::OkStatus();
}

}  // namespace localmass::io
