#ifndef LOCALMASS_CLIENT_IO_MODEL_LEVELS_H_
#define LOCALMASS_CLIENT_IO_MODEL_LEVELS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/exec/limits.h"

// What the text in a column of categories stands for.
namespace localmass::io {

// The most that a posterior may have, as in measure.proto.
inline constexpr size_t kMaxParameters = core::kMostSampledDimensions;

// How a column is read: as numbers, or as each cell's position in `levels`.
struct Coding {
  std::string column;
  bool is_category = false;
  std::vector<std::string> levels;  // In order, the reference level first.
};

// Among words, "None" is one more.
bool IsMissingLevel(absl::string_view cell);

// How many rows hold each text.
using LevelCounts = std::map<absl::string_view, size_t>;

// Whether text that is not numbers is still quantities or dates, as "$5",
// "12%", "1 200" and many different "7.5 kg" are. "B2", "1st", "25-34" and
// "<1l" are levels, and so are a few doses that repeat.
bool AreMeasurements(const LevelCounts& cells);

// Numbers by value, then words by the alphabet. Unless `as_written`, words that
// differ only in case are refused as a likely slip.
absl::StatusOr<std::vector<std::string>> OrderLevels(const LevelCounts& cells,
                                                     bool as_written);

// Those that occur once, if any other occurs more often.
std::vector<std::string> LoneLevels(const LevelCounts& cells);

// For categories that must stand as one number: "y is 1 for yes and 0 for no".
absl::StatusOr<std::string> DescribeTwoLevels(const Coding& coding);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_LEVELS_H_
