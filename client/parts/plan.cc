#include "client/parts/plan.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/leading_columns.h"

namespace localmass::parts {
namespace {

constexpr double kMostNumbersInOneCall = 4e6;
// A part of this size stays in the processor's cache, and is still worth a
// round trip.
constexpr int64_t kNumbersInPart = 500'000;
// Long chains get parts of this many columns, as far as the second limit
// allows.
constexpr int64_t kFewestCoordinatesInPart = 32;
constexpr int64_t kMostNumbersInPart = 8'000'000;
constexpr int64_t kMostParts = 4'000'000;
constexpr int64_t kSharedColumns = 2 * core::kLeadingColumns;
// Of a coordinate's name and its place in a marginal.
constexpr int64_t kBytesOfName = 24;

}  // namespace

bool Load::IsLarge() const {
  if (chosen_part > 0) return coordinates > chosen_part;
  return coordinates > most_in_one_call ||
         (coordinates > 1 &&
          (numbers > kMostNumbersInOneCall || !FitsInOneCall()));
}

bool Load::FitsInOneCall() const {
  // The service holds about three copies of a request, and by default has twice
  // the largest request in memory.
  constexpr double kShareOfLimit = 0.55;
  return chosen_part == 0 &&
         8 * numbers <= kShareOfLimit * static_cast<double>(max_request_bytes);
}

void Load::Add(int64_t own_coordinates, int64_t numbers_of_each) {
  coordinates = std::max(coordinates, own_coordinates);
  numbers_per_coordinate += numbers_of_each;
  numbers += static_cast<double>(own_coordinates) *
             static_cast<double>(numbers_of_each);
}

int64_t Load::CoordinatesInPart() const {
  if (chosen_part > 0) return chosen_part;
  const int64_t each = std::max<int64_t>(numbers_per_coordinate, 1);
  const int64_t usual =
      std::max(kNumbersInPart / each,
               std::min(kFewestCoordinatesInPart, kMostNumbersInPart / each));
  const int64_t allowed =
      max_request_bytes / (8 * each + kBytesOfName) - kSharedColumns - 2;
  return std::max<int64_t>(std::min({usual, allowed, most_in_part}), 1);
}

absl::StatusOr<std::vector<Part>> PlanParts(absl::Span<const Divisible> arrays,
                                            int64_t most_coordinates) {
  int64_t total = 0;
  for (const Divisible& array : arrays)
    total += array.groups * array.group_size;
  const int64_t count = (total - 1) / most_coordinates + 1;
  if (count > kMostParts) {
    return absl::InvalidArgumentError(
        absl::StrCat(total, " coordinates would take ", count,
                     " calls; the limit is ", kMostParts));
  }
  const int64_t size = (total - 1) / count + 1;
  std::vector<Part> parts(1);
  for (size_t k = 0; k < arrays.size(); ++k) {
    const auto [groups, group_size] = arrays[k];
    for (int64_t first = 0; first < groups;) {
      if (parts.back().coordinates > 0 &&
          parts.back().coordinates + group_size > size)
        parts.emplace_back();
      Part& part = parts.back();
      const int64_t taken = std::clamp<int64_t>(
          (size - part.coordinates) / group_size, 1, groups - first);
      part.pieces.push_back({k, first, taken});
      part.coordinates += taken * group_size;
      first += taken;
    }
  }
  return parts;
}

absl::Status CheckListLength(absl::string_view field, int64_t length,
                             int64_t dimension) {
  if (length <= 1 || length == dimension) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      field, " has ", length,
      " values; it must have none, one, or as many as the dimension, which is ",
      dimension));
}

absl::StatusOr<v1::Measure> TakePart(const CoordinateSource& source,
                                     absl::Span<const Run> runs) {
  if (!source.is_draws()) return source.Take(runs);
  // Samplers write the parameters first, and what follows may all be discrete.
  std::vector<int64_t> shared;
  const int64_t last = source.dimension() - 1;
  for (int64_t k = 0; k < core::kLeadingColumns; ++k) {
    shared.push_back(std::min(k, last));
    shared.push_back(last * (k + 1) / core::kLeadingColumns);
  }
  std::ranges::sort(shared);
  shared.erase(std::unique(shared.begin(), shared.end()), shared.end());
  std::vector<Run> columns;
  for (const int64_t column : shared) AddRun({column, 1}, columns);

  // A column that came twice would make an equal row look less likely than it
  // is.
  v1::Measure part;
  v1::Marginal& own = *part.mutable_marginal();
  int64_t count = std::ssize(shared);
  for (const Run& run : runs) {
    for (int64_t column = run.first; column < run.first + run.count; ++column) {
      const auto place = std::ranges::find(shared, column);
      if (place == shared.end()) AddRun({column, 1}, columns);
      own.add_coordinates(place == shared.end() ? count++
                                                : place - shared.begin());
    }
  }
  absl::StatusOr<v1::Measure> draws = source.Take(columns);
  if (!draws.ok()) return draws;
  *own.mutable_measure() = *std::move(draws);
  return part;
}

}  // namespace localmass::parts
