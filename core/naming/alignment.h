#ifndef CORE_NAMING_ALIGNMENT_H_
#define CORE_NAMING_ALIGNMENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "localmass/core/answer.h"
#include "localmass/core/variable.h"

// Which coordinates of two measures are the same parameter. The rules are in
// docs/names.md.
namespace localmass::core {

// Of one variable's elements that the other measure lacks, no more are listed.
inline constexpr int64_t kMostListedElements = 1000;

struct CoordinatePair {
  int64_t target = 0;
  int64_t approximation = 0;
};

// Those elements of one variable that both measures have.
struct MatchedVariable {
  CoordinatePair operator[](int64_t i) const {
    return pairs.empty()
               ? CoordinatePair{start.target + i, start.approximation + i}
               : pairs[i];
  }

  const Variable* variable = nullptr;
  int64_t size = 0;      // How many there are.
  CoordinatePair start;  // Where the variable starts.
  // Empty if the whole variable follows on from `start` in both measures.
  std::vector<CoordinatePair> pairs;
};

struct Alignment {
  // For each of the target's coordinates, the approximation's. Absent unless
  // every coordinate of both is matched.
  std::optional<std::vector<int64_t>> Permutation() const;
  // What an answer says of `guesses`, and what its method says of
  // `by_position`.
  std::optional<Warning> WarningOfGuesses() const;
  std::string ClauseOnPositions() const;

  std::vector<MatchedVariable> variables;  // The target's, in its order.
  // The variables and elements that the other measure lacks.
  std::vector<std::string> target_only;
  std::vector<std::string> approximation_only;
  // The arrays that only one measure labels, and so are matched by position.
  std::vector<std::string> by_position;
  // Such as "th[2] for th[1]", for each array whose indices read two ways.
  std::vector<std::string> guesses;
};

// The variables must be well formed, and must outlive the result. It refuses
// two variables of one name whose shapes cannot be reconciled.
absl::StatusOr<Alignment> Align(absl::Span<const Variable> target,
                                absl::Span<const Variable> approximation);

}  // namespace localmass::core

#endif  // CORE_NAMING_ALIGNMENT_H_
