#ifndef CORE_AUDIT_FINDINGS_H_
#define CORE_AUDIT_FINDINGS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/judgement.h"
#include "core/audit/plan.h"
#include "core/exec/work.h"

namespace localmass::core {

// How many coordinates the survey must keep for ListFindings.
int64_t ShortlistLength(const AuditPlan& plan);

// What the findings cost at least.
double CostOfFindings(const AuditPlan& plan);

// The plan's findings, without their names, the strongest first.
absl::StatusOr<std::vector<Finding>> ListFindings(
    const AuditPlan& plan, const std::vector<Judgement>& shortlist, Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_FINDINGS_H_
