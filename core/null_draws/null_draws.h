#ifndef CORE_NULL_DRAWS_NULL_DRAWS_H_
#define CORE_NULL_DRAWS_NULL_DRAWS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/numerics/log_math.h"
#include "localmass/core/answer.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// How much one law on the line puts on a null hypothesis. A Bayes factor is the
// ratio of two of these that are of the same kind.
struct NullWeight {
  enum class Kind {
    kDensity,  // The density at a point null that has no atom.
    kOdds,     // P(null) / P(not null), for an interval or an atom.
  };

  Kind kind = Kind::kDensity;
  std::optional<double> log_value;  // Absent where only a bound is known.
  // With draws, a 95% interval. An end that is not known is infinite.
  double log_lower = -kInfinity;
  double log_upper = kInfinity;
  bool assumes_one_mode = false;
  std::string reason;  // Why there is no value.
  std::vector<Warning> warnings;
};

// For draws on the line; a radius of 0 is a point null. Where the null lies
// beyond the draws' reach, the weight has a finite upper bound and no value.
// At an edge of the support, the density is its limit from inside.
absl::StatusOr<NullWeight> NullWeightOfDraws(const Measure& draws,
                                             double center, double radius,
                                             Work& work);

// The odds of the null from counts alone, with no assumption of smoothness or
// of one mode. Use it where the null may hold an atom that no draw has visited.
absl::StatusOr<NullWeight> CountedOddsOfDraws(const Measure& draws,
                                              double center, double radius,
                                              Work& work);

}  // namespace localmass::core

#endif  // CORE_NULL_DRAWS_NULL_DRAWS_H_
