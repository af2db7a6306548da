#include "client/io/cells_in_place.h"

#include <algorithm>

namespace localmass::io {
namespace {

// Whole vectors, whose separators can be counted in one byte.
constexpr size_t kBytesInBlock = 224;
constexpr size_t kMostResidentBytes = 64 << 20;

}  // namespace

CellsInPlace::Line CellsInPlace::Add(absl::string_view text) {
  Line line{.start = static_cast<size_t>(text.data() - file_.view().data()),
            .first_block = separators_.size(),
            .bytes = static_cast<uint32_t>(text.size())};
  for (; text.size() >= kBytesInBlock; text.remove_prefix(kBytesInBlock)) {
    const char* block = text.data();
    uint8_t count = 0;
    for (size_t i = 0; i < kBytesInBlock; ++i) count += block[i] == separator_;
    line.cells += count;
    separators_.push_back(line.cells);
  }
  line.cells += 1 + std::count(text.begin(), text.end(), separator_);
  return line;
}

absl::string_view CellsInPlace::Cell(const Line& line, size_t column) const {
  absl::string_view text = Visit(line);
  if (column + 1 == line.cells) return text.substr(text.rfind(separator_) + 1);
  const uint32_t* blocks = separators_.data() + line.first_block;
  const size_t skipped =
      std::lower_bound(blocks, blocks + line.bytes / kBytesInBlock, column) -
      blocks;
  text.remove_prefix(skipped * kBytesInBlock);
  for (size_t passed = skipped == 0 ? 0 : blocks[skipped - 1]; passed < column;
       ++passed) {
    text.remove_prefix(text.find(separator_) + 1);
  }
  return text.substr(0, text.find(separator_));
}

void CellsInPlace::AppendCells(const Line& line,
                               std::vector<absl::string_view>& cells) const {
  absl::string_view text = Visit(line);
  for (size_t end = text.find(separator_); end != text.npos;
       end = text.find(separator_)) {
    cells.emplace_back(text.data(), end);
    text.remove_prefix(end + 1);
  }
  cells.push_back(text);
}

absl::string_view CellsInPlace::Visit(const Line& line) const {
  if (std::exchange(last_visited_, line.start) != line.start &&
      file_.size() > kMostResidentBytes) {
    resident_bytes_ += line.bytes;
    if (resident_bytes_ > kMostResidentBytes) {
      file_.Release(0, file_.size());
      resident_bytes_ = 0;
    }
  }
  return file_.view().substr(line.start, line.bytes);
}

}  // namespace localmass::io
