#ifndef LOCALMASS_CLIENT_PARTS_COORDINATE_SOURCE_H_
#define LOCALMASS_CLIENT_PARTS_COORDINATE_SOURCE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "localmass/core/variable.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::parts {

// Consecutive coordinates.
struct Run {
  int64_t first = 0;
  int64_t count = 0;
};

// A measure that gives some of its coordinates at a time, so that the whole
// need never be in one message, nor even in memory.
class CoordinateSource {
 public:
  virtual ~CoordinateSource() = default;

  virtual int64_t dimension() const = 0;
  // Empty if the coordinates have no names.
  virtual const std::vector<core::Variable>& variables() const = 0;
  // How many numbers a message holds for each coordinate.
  virtual int64_t numbers_per_coordinate() const = 0;
  virtual bool is_draws() const = 0;

  // The joint law of these coordinates in this order, without `variables`. Any
  // number of threads may call it at once.
  virtual absl::StatusOr<v1::Measure> Take(
      absl::Span<const Run> runs) const = 0;
};

// All the coordinates, with their `variables`.
absl::StatusOr<v1::Measure> TakeWhole(const CoordinateSource& source);

// A view of `measure`, which must outlive it. Null for a measure that cannot be
// cut, such as a posterior, and for one that is malformed, whose fault the
// service should name.
std::unique_ptr<CoordinateSource> SourceOf(const v1::Measure& measure);

}  // namespace localmass::parts

#endif  // LOCALMASS_CLIENT_PARTS_COORDINATE_SOURCE_H_
