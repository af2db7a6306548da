#ifndef CORE_AUDIT_AUDIT_METHODS_H_
#define CORE_AUDIT_AUDIT_METHODS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/audit/matching.h"
#include "core/exec/work.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// An audit whose input has been checked.
struct AuditPlan {
  const Measure& target;
  const Measure& approximation;
  const AuditOptions& options;
  const Matching& matching;
  int64_t listed = 0;  // How many findings to give.
};

// Each gives the summaries, the method, and the findings without their names,
// the strongest first.
absl::StatusOr<Audit> AuditKnownMeasures(const AuditPlan& plan, Work& work);
absl::StatusOr<Audit> AuditWithDraws(const AuditPlan& plan, Work& work);

// The marginal of one coordinate. A measure on the line stands for them all.
inline absl::StatusOr<Measure> MarginalAt(const Measure& measure,
                                          int64_t coordinate,
                                          const Work& work) {
  if (measure.dimension() == 1) return measure;
  return Marginal(measure, {coordinate}, work.context());
}

}  // namespace localmass::core

#endif  // CORE_AUDIT_AUDIT_METHODS_H_
