#ifndef LOCALMASS_CLIENT_IO_DRAWS_NPY_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NPY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/box.h"
#include "client/io/file_bytes.h"

// NumPy's format for one array.
namespace localmass::io {

struct NpyHeader {
  // A longer one can only describe records, which are not read.
  static constexpr size_t kMaxBytes = 1 << 14;

  std::string type;
  bool column_major = false;
  std::vector<int64_t> shape;
  size_t bytes = 0;  // Up to where the values start.
};

// `start` need only reach to the header's end.
absl::StatusOr<NpyHeader> ParseNpyHeader(absl::string_view start);

// Refuses values that are not real numbers, or a file of another size than the
// header calls for.
absl::Status CheckNpy(const NpyHeader& header, uint64_t file_bytes);

// A box of the values, in row-major order. The file has passed CheckNpy.
std::vector<double> DecodeNpy(const NpyHeader& header, const FileBytes& file,
                              Box box);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NPY_H_
