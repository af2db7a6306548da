#ifndef LOCALMASS_CLIENT_IO_DRAWS_BOX_READER_H_
#define LOCALMASS_CLIENT_IO_DRAWS_BOX_READER_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "client/io/draws/box.h"
#include "client/io/draws/number_type.h"
#include "client/io/file_bytes.h"

namespace localmass::io {

// Decodes the elements of a box in a stored array, and releases the pages that
// it has passed.
class BoxReader {
 public:
  // A stride of 0 repeats the array along that axis. `data` must hold every
  // element of the box, and outlive this.
  BoxReader(const FileBytes& data, NumberType type,
            absl::Span<const int64_t> strides, const Box& box);
  BoxReader(const BoxReader&) = delete;
  BoxReader& operator=(const BoxReader&) = delete;
  ~BoxReader() { Release(); }

  // The box's elements from `first` on, in row-major order.
  void Read(int64_t first, absl::Span<double> values);

 private:
  struct Walk {
    int64_t count;
    int64_t bytes;  // From one element to the next.
  };

  void Release();

  const FileBytes& data_;
  NumberType type_;
  int64_t origin_ = 0;
  std::vector<Walk> fastest_first_;
  bool moves_on_ = true;  // Or else it keeps coming back to the same pages.
  // What was read since the last release lies between these.
  int64_t lowest_ = INT64_MAX;
  int64_t highest_ = 0;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_BOX_READER_H_
