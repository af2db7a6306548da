#ifndef CORE_AUDIT_EXACT_JUDGE_H_
#define CORE_AUDIT_EXACT_JUDGE_H_

#include "absl/status/statusor.h"
#include "core/audit/coordinate_side.h"
#include "core/audit/judgement.h"
#include "core/exec/work.h"

namespace localmass::core {

// Judges the coordinates of two known measures by their masses. A judgement's
// evidence is |log(q(B) / p(B))|. Each thread needs a copy of its own.
class ExactJudge {
 public:
  // Refers to all three.
  ExactJudge(const Measure& target, const Measure& approximation,
             const AuditOptions& options);

  // What Judge costs beside the work that it spends itself.
  double Cost() const;

  absl::StatusOr<Judgement> Judge(const CoordinatePair& at, Work& work);

 private:
  absl::StatusOr<Judgement> TryBall(size_t slot, double center, double radius,
                                    Work& work);
  absl::StatusOr<Judgement> Scan(Work& work);

  CoordinateSide p_;
  CoordinateSide q_;
  const AuditOptions& options_;
  double log_factor_;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_EXACT_JUDGE_H_
