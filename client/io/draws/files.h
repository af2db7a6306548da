#ifndef LOCALMASS_CLIENT_IO_DRAWS_FILES_H_
#define LOCALMASS_CLIENT_IO_DRAWS_FILES_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace localmass::io {

// The file of this name, or else those that it matches as a glob, in order.
absl::StatusOr<std::vector<std::string>> ExpandGlob(const std::string& pattern);

// A file's bytes, of which only those that are used get read.
class MappedFile {
 public:
  static absl::StatusOr<MappedFile> Open(const std::string& path);

  absl::string_view bytes() const {
    return {start_.get(), start_.get_deleter().size};
  }

 private:
  struct Unmap {
    void operator()(char* start) const;
    size_t size;
  };

  MappedFile(char* start, size_t size) : start_(start, Unmap{size}) {}

  std::unique_ptr<char, Unmap> start_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_FILES_H_
