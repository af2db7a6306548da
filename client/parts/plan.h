#ifndef LOCALMASS_CLIENT_PARTS_PLAN_H_
#define LOCALMASS_CLIENT_PARTS_PLAN_H_

#include <cstdint>
#include <vector>

#include "client/parts/coordinate_source.h"

// Where a call is cut, and what each part holds.
namespace localmass::parts {

// The sizes of one call.
struct Load {
  void Add(int64_t own_coordinates, int64_t numbers_of_each);
  void Add(const CoordinateSource& source) {
    Add(source.dimension(), source.numbers_per_coordinate());
  }
  void Add(const google::protobuf::RepeatedField<double>& list) {
    if (list.size() > 1) Add(list.size(), 1);
  }

  // Whether it is quicker, or only possible, in parts.
  bool IsLarge() const;
  // Whether one call can still serve, where parts would give a lesser answer.
  bool FitsInOneCall() const;
  int64_t CoordinatesInPart() const;

  int64_t coordinates = 0;
  int64_t numbers_per_coordinate = 0;
  double numbers = 0;  // In all, matched or not.
  // What the work or the answer's size allows in one call, and in one of many
  // parts.
  int64_t most_in_one_call = INT64_MAX;
  int64_t most_in_part = INT64_MAX;
  int64_t max_request_bytes = 0;
  int64_t chosen_part = 0;  // As `coordinates_in_part` in PartsOptions.
};

// An array that can be cut between any two of its groups of coordinates.
struct Divisible {
  int64_t groups = 0;
  int64_t group_size = 1;
};

// Some consecutive groups of one array.
struct Piece {
  size_t array = 0;
  int64_t first = 0;
  int64_t count = 0;
};

struct Part {
  std::vector<Piece> pieces;
  int64_t coordinates = 0;
};

// Parts of about equal size, in order. Only a single group passes
// `most_coordinates`.
absl::StatusOr<std::vector<Part>> PlanParts(absl::Span<const Divisible> arrays,
                                            int64_t most_coordinates);

// A list has no value, one for all coordinates, or one for each.
absl::Status CheckListLength(absl::string_view field, int64_t length,
                             int64_t dimension);

// As Take. The service orders rows, and finds copies and interleaved chains,
// from whole rows, so every part of draws starts with the same few columns of
// the source.
absl::StatusOr<v1::Measure> TakePart(const CoordinateSource& source,
                                     absl::Span<const Run> runs);

}  // namespace localmass::parts

#endif  // LOCALMASS_CLIENT_PARTS_PLAN_H_
