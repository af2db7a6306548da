#include "client/io/arrays_out/array_writer.h"

#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/match.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

bool IsNpzFile(absl::string_view path) {
  return absl::EndsWithIgnoreCase(path, ".npz");
}

}  // namespace

bool IsArraysFile(absl::string_view path) {
  return IsNpzFile(path) || absl::EndsWithIgnoreCase(path, ".safetensors");
}

absl::StatusOr<std::unique_ptr<ArrayWriter>> ArrayWriter::Open(
    const std::string& path, std::vector<SavedArray> arrays) {
  auto writer = absl::WrapUnique(new ArrayWriter(path, std::move(arrays)));
  auto layout = (IsNpzFile(path) ? BeginNpz : BeginSafetensors)(writer->arrays_,
                                                                writer->file_);
  if (!layout.ok()) return At(path, layout.status());
  if (writer->file_.error() != 0) return writer->file_.status();
  writer->layout_ = *std::move(layout);
  return writer;
}

ArrayWriter::ArrayWriter(const std::string& path,
                         std::vector<SavedArray> arrays)
    : file_(path), arrays_(std::move(arrays)) {}

absl::Status ArrayWriter::Append(absl::string_view bytes) {
  while (!bytes.empty()) {
    if (bytes_left_ == 0) {
      if (begun_ == arrays_.size())
        return absl::InternalError(
            "there are more values than the arrays hold");
      bytes_left_ = arrays_[begun_].bytes();
      layout_->BeginArray(arrays_[begun_++]);
    }
    const absl::string_view piece = bytes.substr(0, bytes_left_);
    file_.Append(piece);
    layout_->SawData(piece);
    bytes.remove_prefix(piece.size());
    bytes_left_ -= piece.size();
    if (bytes_left_ == 0) layout_->EndArray();
  }
  return file_.status();
}

absl::Status ArrayWriter::Commit() {
  if (bytes_left_ > 0 || begun_ < arrays_.size())
    return absl::InternalError("there are fewer values than the arrays hold");
  layout_->EndFile();
  file_.Commit();
  return file_.status();
}

}  // namespace localmass::io
