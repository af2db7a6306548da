#ifndef CORE_AUDIT_AUDITED_SIDE_H_
#define CORE_AUDIT_AUDITED_SIDE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// One measure of an audit, in a form whose coordinates have laws or draws.
struct AuditedSide {
  Measure measure;
  // The rest are for a model, whose corrected draws are then the measure.
  std::string method;
  bool is_undetermined = false;
  std::optional<Measure> sliced_law;
  int64_t sliced_coordinate = 0;
};

// The target, and then the approximation.
absl::StatusOr<std::array<AuditedSide, 2>> PrepareSides(
    const Measure& target, const Measure& approximation,
    const AuditOptions& options, Work& work);

// Thinned to the limit.
CorrectedDraws ExportDraws(const DrawsNode& draws);

}  // namespace localmass::core

#endif  // CORE_AUDIT_AUDITED_SIDE_H_
