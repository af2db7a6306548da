#ifndef CORE_AUDIT_DEPENDENCE_H_
#define CORE_AUDIT_DEPENDENCE_H_

#include "absl/status/statusor.h"
#include "core/audit/plan.h"
#include "core/exec/work.h"

namespace localmass::core {

// Compares how the two measures' coordinates depend on one another. Where no
// method or no budget serves, the result says so and has no verdict.
absl::StatusOr<Dependence> ExamineDependence(const AuditPlan& plan, Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_DEPENDENCE_H_
