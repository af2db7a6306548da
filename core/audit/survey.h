#ifndef CORE_AUDIT_SURVEY_H_
#define CORE_AUDIT_SURVEY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/judgement.h"
#include "core/audit/plan.h"
#include "core/exec/work.h"

namespace localmass::core {

// What holds of many coordinates together. Audit has the same fields.
struct Totals {
  void Add(const Totals& other);

  int64_t differing = 0;
  std::optional<int64_t> draws_needed;
  std::optional<double> kept_down_to;
};

struct Survey {
  std::vector<VariableSummary> variables;  // One for each that was matched.
  std::vector<Judgement> shortlist;        // The highest rank first.
  Totals totals;
};

// Judges every matched coordinate once, and keeps the `listed` of the highest
// rank. Nothing else that it stores grows with their number.
absl::StatusOr<Survey> SurveyCoordinates(const AuditPlan& plan, int64_t listed,
                                         Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_SURVEY_H_
