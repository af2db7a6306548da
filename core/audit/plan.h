#ifndef CORE_AUDIT_PLAN_H_
#define CORE_AUDIT_PLAN_H_

#include <cstdint>
#include <optional>

#include "core/measure/node.h"
#include "core/naming/matching.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// Of any false claim in a whole audit, and the part of that which goes to the
// dependence. The marginals have the rest, whether or not it is examined.
inline constexpr double kAuditRisk = 0.05;
inline constexpr double kDependenceRisk = 0.01;

// An audit whose input has been checked.
struct AuditPlan {
  bool HasDraws() const {
    return As<DrawsNode>(target) || As<DrawsNode>(approximation);
  }
  bool Searches() const { return options.radius.empty(); }
  int64_t CoordinatesInAllParts() const {
    return options.coordinates_in_all_parts.value_or(matching.coordinates);
  }

  const Measure& target;
  const Measure& approximation;
  const AuditOptions& options;
  const Matching& matching;
  int64_t listed = 0;  // How many findings to give.
  // Why every verdict is inconclusive, such as "the weights are too uneven".
  const char* obstacle = nullptr;
  // Against a model, the question is whether these very rows are right, so the
  // approximation's rows count as independent.
  bool judges_rows = false;
  // The law of one of the target's coordinates, where slices gave it.
  std::optional<Measure> sliced_law;
  int64_t sliced_coordinate = 0;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_PLAN_H_
