#ifndef CORE_AUDIT_PLAN_H_
#define CORE_AUDIT_PLAN_H_

#include <cstdint>

#include "core/audit/matching.h"
#include "core/measure/node.h"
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

  const Measure& target;
  const Measure& approximation;
  const AuditOptions& options;
  const Matching& matching;
  int64_t listed = 0;  // How many findings to give.
  bool heavy_weights = false;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_PLAN_H_
