#ifndef CORE_AUDIT_JUDGE_H_
#define CORE_AUDIT_JUDGE_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/audit/exact_search.h"
#include "core/audit/judgement.h"
#include "core/audit/plan.h"
#include "core/audit/side.h"

namespace localmass::core {

// Refers to the measure and the work.
std::unique_ptr<AuditSide> MakeSide(const Measure& measure,
                                    const AuditOptions& options, Work& work,
                                    bool rows_are_independent = false);

// Judges an audit's coordinates, whatever the kinds of its sides. Each thread
// needs one of its own. It refers to the plan and the work.
class CoordinateJudge {
 public:
  CoordinateJudge(const AuditPlan& plan, Work& work);

  // What a coordinate costs at least, beside the work that it spends itself.
  static double Cost(const AuditPlan& plan);

  absl::StatusOr<Judgement> Judge(const CoordinatePair& at);

  // Judges the coordinate again, and gives its finding all but the name, the
  // divergences and the order.
  absl::Status Describe(const CoordinatePair& at, bool with_histogram,
                        Finding& finding);

 private:
  absl::StatusOr<Decision> Decide(const CoordinatePair& at);
  Decision OnNamedBall(const LineBall& ball);
  std::optional<Decision> OnSharedConstant();
  std::optional<int64_t> DrawsToSettle(const Decision& decision) const;
  absl::Status TakeStatus();

  const AuditPlan& plan_;
  Work& work_;
  double risk_;  // Of one coordinate.
  std::unique_ptr<AuditSide> whole_p_;
  std::unique_ptr<AuditSide> sliced_p_;
  AuditSide* p_;  // The one of those two that serves the coordinate.
  std::unique_ptr<AuditSide> q_;
  std::unique_ptr<ExactSearch> exact_search_;  // Where both sides are known.
  // Whether rounding, rather than the number of draws, limits the last verdict.
  bool is_below_resolution_ = false;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_JUDGE_H_
