#ifndef CORE_AUDIT_MATCHING_H_
#define CORE_AUDIT_MATCHING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// A variable, and where it starts in each measure.
struct MatchedVariable {
  // Such as "w[0,3]", for the coordinate `offset` places into the variable.
  std::string NameAt(int64_t offset) const;

  Variable variable;  // Nameless if neither measure names its coordinates.
  int64_t size = 0;
  int64_t in_target = 0;
  int64_t in_approximation = 0;
};

// Which coordinates an audit compares. A known measure on the line that meets a
// larger one stands for every coordinate.
struct Matching {
  // Of one of the target's coordinates that is compared; empty without names.
  std::string NameOf(int64_t coordinate) const;

  std::vector<MatchedVariable> variables;  // In the target's order.
  std::vector<std::string> target_only;
  std::vector<std::string> approximation_only;
  int64_t target_dimension = 0;  // After any stretching.
  int64_t coordinates = 0;       // How many are compared.
};

absl::StatusOr<Matching> MatchCoordinates(const Measure& target,
                                          const Measure& approximation,
                                          const AuditOptions& options);

}  // namespace localmass::core

#endif  // CORE_AUDIT_MATCHING_H_
