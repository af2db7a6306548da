#ifndef LOCALMASS_CLIENT_IO_REPLACE_FILE_H_
#define LOCALMASS_CLIENT_IO_REPLACE_FILE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// Gives the file these bytes, or on failure leaves it as it was. It follows a
// symbolic link, and keeps the file's permissions.
absl::Status ReplaceFile(const std::string& path, absl::string_view bytes);

// The same for bytes that come bit by bit. They go to a new file beside the old
// one, so the folder must be writable. After a failure, nothing more is done.
class FileReplacement {
 public:
  explicit FileReplacement(std::string path);
  // Removes the new file, unless it was committed.
  ~FileReplacement();
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;

  void Append(absl::string_view bytes);
  void Overwrite(int64_t offset, absl::string_view bytes);
  // Puts the new file in the old one's place.
  void Commit();

  int64_t size() const { return size_; }
  // The first failure, as an errno or 0, and in words.
  int error() const { return error_; }
  absl::Status status() const;

 private:
  std::string path_;
  std::string real_path_;
  std::string temporary_;  // Empty if there is no such file.
  int file_ = -1;
  int error_ = 0;
  int64_t size_ = 0;
  int64_t sent_to_disk_ = 0;
};

// For the handler of a fatal signal: removes the latest replacement's new file.
void RemoveUnfinishedFile();

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_REPLACE_FILE_H_
