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

inline int64_t CountOf(absl::Span<const Run> runs) {
  int64_t count = 0;
  for (const Run& run : runs) count += run.count;
  return count;
}

// Lengthens the last run where this one follows on from it.
inline void AddRun(const Run& run, std::vector<Run>& runs) {
  if (!runs.empty() && runs.back().first + runs.back().count == run.first) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

// Adds the runs' values of a list that has `width` for each coordinate.
inline void AppendRuns(const double* list, absl::Span<const Run> runs,
                       int64_t width,
                       google::protobuf::RepeatedField<double>& taken) {
  taken.Reserve(taken.size() + static_cast<int>(CountOf(runs) * width));
  for (const Run& run : runs)
    taken.Add(list + run.first * width, list + (run.first + run.count) * width);
}

// Likewise, but a list with one value for all coordinates, or none, stays as it
// is.
inline void TakeList(const google::protobuf::RepeatedField<double>& list,
                     absl::Span<const Run> runs,
                     google::protobuf::RepeatedField<double>& taken) {
  if (list.size() <= 1) {
    taken = list;
  } else {
    AppendRuns(list.data(), runs, 1, taken);
  }
}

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
