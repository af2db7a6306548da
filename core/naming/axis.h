#ifndef CORE_NAMING_AXIS_H_
#define CORE_NAMING_AXIS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"

// Which keys along an axis of one array stand for which of another.
namespace localmass::core {

// The keys that a measure has along one axis of an array.
struct Axis {
  // Returns the key's place in `keys`.
  int32_t Add(const std::string& key, std::optional<int64_t> position);

  std::string dimension;          // Given where the keys are coordinate labels.
  std::optional<int64_t> extent;  // Given where the measure has a whole array.
  bool dotted = false;            // As in IndexedName.
  std::vector<std::string> keys;
  std::vector<std::optional<int64_t>> positions;  // Of each key, from 0.
  absl::flat_hash_map<std::string, int32_t> place_of_key;
};

struct AxisPairing {
  std::vector<size_t> partners;  // For each of the target's axes.
  bool is_a_guess = false;  // Several have other names in the two measures.
};

// An axis goes with the one of the same dimension, or else one with a label in
// common, or else the next in order.
AxisPairing PairAxes(absl::Span<const Axis> target,
                     absl::Span<const Axis> approximation);

struct KeyMatch {
  // For each of the target's keys, the place of the approximation's.
  std::vector<std::optional<int32_t>> partners;
  // Labels on one side met plain indices on the other.
  bool by_position = false;
  // The numbers could also be paired in another way.
  bool is_a_guess = false;
};

// Absent where only positions could pair the keys, and the extents differ.
std::optional<KeyMatch> MatchKeys(const Axis& target,
                                  const Axis& approximation);

}  // namespace localmass::core

#endif  // CORE_NAMING_AXIS_H_
