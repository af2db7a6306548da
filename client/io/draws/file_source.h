#ifndef LOCALMASS_CLIENT_IO_DRAWS_FILE_SOURCE_H_
#define LOCALMASS_CLIENT_IO_DRAWS_FILE_SOURCE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "client/io/draws/sample.h"
#include "client/parts/coordinate_source.h"

namespace localmass::io {

// The coordinates that were selected from a file.
class FileSource : public parts::CoordinateSource {
 public:
  int64_t dimension() const final { return dimension_; }
  const std::vector<Variable>& variables() const final { return variables_; }
  absl::StatusOr<v1::Measure> Take(
      absl::Span<const parts::Run> runs) const final;

 protected:
  FileSource(std::string path, std::vector<Variable> variables);

 private:
  // The runs are valid, and hold `count` coordinates, which fit in a message.
  virtual absl::StatusOr<v1::Measure> Read(absl::Span<const parts::Run> runs,
                                           int count) const = 0;

  std::string path_;
  std::vector<Variable> variables_;
  int64_t dimension_ = 0;
};

std::unique_ptr<parts::CoordinateSource> SourceOfDraws(std::string path,
                                                       SelectedDraws draws);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_FILE_SOURCE_H_
