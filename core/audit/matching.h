#ifndef CORE_AUDIT_MATCHING_H_
#define CORE_AUDIT_MATCHING_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "core/naming/alignment.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// Which coordinates an audit compares. A known measure on the line that meets a
// larger one stands for every coordinate. If neither measure names its
// coordinates, there is one variable, which has no name.
struct Matching : Alignment {
  // Of one of the target's coordinates that is compared; empty without names.
  std::string NameOf(int64_t coordinate) const;
  // Likewise, and empty where it is the name.
  std::string LabelOf(int64_t coordinate) const;

  int64_t target_dimension = 0;  // After any stretching.
  int64_t coordinates = 0;       // How many are compared.
};

// The result refers to the variables in `options`.
absl::StatusOr<Matching> MatchCoordinates(const Measure& target,
                                          const Measure& approximation,
                                          const AuditOptions& options);

}  // namespace localmass::core

#endif  // CORE_AUDIT_MATCHING_H_
