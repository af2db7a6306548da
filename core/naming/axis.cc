#include "core/naming/axis.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "core/naming/indexed_name.h"

namespace localmass::core {
namespace {

// Of an axis whose keys are indices rather than labels.
struct Counting {
  int64_t origin = 0;
  // Brackets without a 0 may be a part of an array that counts from 0.
  bool is_presumed = false;
  // Coordinates such as 3, 1, 2 may be indices that were reordered, or labels.
  bool is_shuffled = false;
};

std::optional<Counting> CountingOf(const Axis& axis) {
  int64_t least = INT64_MAX;
  int64_t most = 0;
  bool keys_are_positions = true;
  for (size_t i = 0; i < axis.keys.size(); ++i) {
    const std::optional<int64_t> number = KeyNumber(axis.keys[i]);
    if (!number) return std::nullopt;
    least = std::min(least, *number);
    most = std::max(most, *number);
    keys_are_positions = keys_are_positions && number == axis.positions[i];
  }
  if (keys_are_positions) return Counting{0};
  const int64_t origin = least == 0 ? 0 : 1;
  // Coordinates such as years are labels, though they are numbers.
  if (!axis.dimension.empty() && most - origin + 1 != axis.extent) {
    return std::nullopt;
  }
  const bool is_shuffled =
      !axis.dimension.empty() &&
      !absl::c_is_sorted(axis.keys,
                         [](const std::string& a, const std::string& b) {
                           return KeyNumber(a) < KeyNumber(b);
                         });
  return Counting{origin, origin == 1 && !axis.dotted, is_shuffled};
}

std::optional<int32_t> Find(const Axis& axis, const std::string& key) {
  const auto found = axis.place_of_key.find(key);
  if (found == axis.place_of_key.end()) return std::nullopt;
  return found->second;
}

KeyMatch ByText(const Axis& target, const Axis& approximation) {
  KeyMatch match;
  for (const std::string& key : target.keys) {
    match.partners.push_back(Find(approximation, key));
  }
  return match;
}

std::vector<std::optional<int64_t>> PositionsOf(
    const Axis& axis, const std::optional<Counting>& counting) {
  if (!counting) return axis.positions;
  std::vector<std::optional<int64_t>> positions;
  positions.reserve(axis.keys.size());
  for (const std::string& key : axis.keys) {
    positions.emplace_back(KeyNumber(key).value_or(0) - counting->origin);
  }
  return positions;
}

KeyMatch ByPosition(absl::Span<const std::optional<int64_t>> target,
                    absl::Span<const std::optional<int64_t>> approximation) {
  absl::flat_hash_map<int64_t, std::optional<int32_t>> place_of_position;
  int32_t place = 0;
  for (const std::optional<int64_t>& position : approximation) {
    if (position) place_of_position.emplace(*position, place);
    ++place;
  }
  KeyMatch match;
  for (const std::optional<int64_t>& position : target) {
    match.partners.push_back(position ? place_of_position[*position]
                                      : std::nullopt);
  }
  return match;
}

bool ShareALabel(const Axis& first, const Axis& second) {
  const auto has_labels = [](const Axis& axis) { return !CountingOf(axis); };
  return has_labels(first) && has_labels(second) &&
         absl::c_any_of(first.keys, [&](const std::string& key) {
           return second.place_of_key.contains(key);
         });
}

// ArviZ calls the axes that a model does not name theta_dim_0 and so on.
bool HasOwnName(const Axis& axis) {
  return !axis.dimension.empty() && !absl::StrContains(axis.dimension, "_dim_");
}

// For two axes of indices, whose keys are not the same.
KeyMatch MatchIndices(const Axis& target, const Counting& p,
                      const Axis& approximation, const Counting& q) {
  const bool equally_many = target.keys.size() == approximation.keys.size();
  const bool both_are_coordinates =
      !target.dimension.empty() && !approximation.dimension.empty();
  const bool both_are_loose_brackets =
      !target.extent && !approximation.extent &&
      p.is_presumed != q.is_presumed && target.positions[0] == std::nullopt &&
      approximation.positions[0] == std::nullopt;
  if (p.origin != q.origin &&
      ((both_are_coordinates && !equally_many) || both_are_loose_brackets)) {
    return ByText(target, approximation);
  }
  if (p.origin != q.origin && (p.is_shuffled || q.is_shuffled) &&
      equally_many && target.extent && approximation.extent) {
    KeyMatch match = ByPosition(target.positions, approximation.positions);
    match.is_a_guess = true;
    return match;
  }
  KeyMatch match =
      ByPosition(PositionsOf(target, p), PositionsOf(approximation, q));
  const bool all_are_paired =
      equally_many && !absl::c_linear_search(match.partners, std::nullopt);
  match.is_a_guess = p.origin != q.origin && (p.is_presumed || q.is_presumed) &&
                     (both_are_coordinates || !all_are_paired);
  return match;
}

}  // namespace

int32_t Axis::Add(const std::string& key, std::optional<int64_t> position) {
  const auto [entry, is_new] =
      place_of_key.try_emplace(key, static_cast<int32_t>(keys.size()));
  if (is_new) {
    keys.push_back(key);
    positions.push_back(position);
  }
  return entry->second;
}

AxisPairing PairAxes(absl::Span<const Axis> target,
                     absl::Span<const Axis> approximation) {
  const size_t rank = target.size();
  std::vector<size_t> partners(rank, rank);
  const auto pair_where = [&](auto belong_together) {
    for (size_t i = 0; i < rank; ++i) {
      for (size_t j = 0; j < rank && partners[i] == rank; ++j) {
        if (!absl::c_linear_search(partners, j) &&
            belong_together(target[i], approximation[j])) {
          partners[i] = j;
        }
      }
    }
  };
  pair_where([](const Axis& first, const Axis& second) {
    return !first.dimension.empty() && first.dimension == second.dimension;
  });
  pair_where([](const Axis& first, const Axis& second) {
    return !first.dimension.empty() &&
           absl::EqualsIgnoreCase(first.dimension, second.dimension);
  });
  pair_where(ShareALabel);
  int named_otherwise = 0;
  pair_where([&](const Axis& first, const Axis& second) {
    named_otherwise += HasOwnName(first) && HasOwnName(second) ? 1 : 0;
    return true;
  });
  return {std::move(partners), named_otherwise > 1};
}

std::optional<KeyMatch> MatchKeys(const Axis& target,
                                  const Axis& approximation) {
  KeyMatch by_text = ByText(target, approximation);
  const size_t shared = absl::c_count_if(
      by_text.partners, [](auto partner) { return partner.has_value(); });
  const size_t fewer = std::min(target.keys.size(), approximation.keys.size());
  const bool equally_many = target.keys.size() == approximation.keys.size();
  const std::optional<Counting> p = CountingOf(target);
  const std::optional<Counting> q = CountingOf(approximation);
  const bool both_are_coordinates =
      !target.dimension.empty() && !approximation.dimension.empty();
  if (equally_many && shared == fewer) {
    // Stan's theta.1 is the first in the array, whatever that is labelled.
    by_text.is_a_guess =
        p && q && !both_are_coordinates && (p->is_shuffled || q->is_shuffled);
    return by_text;
  }
  if (!p && !q) return by_text;
  if (p && q) return MatchIndices(target, *p, approximation, *q);

  const Axis& counted = p ? target : approximation;
  const Axis& labelled = p ? approximation : target;
  if (shared == labelled.keys.size()) {
    // A part of an array keeps its coordinates, but not where they start.
    by_text.is_a_guess = !both_are_coordinates;
    return by_text;
  }
  if (shared == counted.keys.size()) return by_text;
  if (shared > 0 && both_are_coordinates) {
    by_text.is_a_guess = true;
    return by_text;
  }
  if (counted.extent && labelled.extent && counted.extent != labelled.extent) {
    return std::nullopt;
  }
  KeyMatch by_position =
      ByPosition(PositionsOf(target, p), PositionsOf(approximation, q));
  by_position.by_position = true;
  return by_position;
}

}  // namespace localmass::core
