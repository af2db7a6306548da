#ifndef CORE_DRAWS_DRAWS_AUDIT_H_
#define CORE_DRAWS_DRAWS_AUDIT_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// One coordinate of an audit in which a side, or each, is draws.
struct DrawsQuestion {
  Measure p;  // On the line.
  Measure q;
  double center = 0;
  std::optional<double> radius;  // Absent: try the tails and the atoms.
  double alpha = 0.5;
  double tolerated_factor = 2;
  int64_t coordinates = 1;  // In the whole audit.
};

struct DrawsJudgement {
  Finding finding;      // Without its coordinate and name.
  double evidence = 0;  // Ranks the coordinates: the larger, the stronger.
};

// Only `in_full` gives the divergences and the order, which ranking does not
// need. Spends its own work, and may run on several threads at once.
absl::StatusOr<DrawsJudgement> JudgeDraws(const DrawsQuestion& question,
                                          bool in_full, Work& work);

// Absent unless the measure is weighted draws.
std::optional<double> ParetoK(const Measure& measure);

}  // namespace localmass::core

#endif  // CORE_DRAWS_DRAWS_AUDIT_H_
