#ifndef CORE_AUDIT_SURVEY_H_
#define CORE_AUDIT_SURVEY_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/audit/judgement.h"
#include "core/audit/matching.h"
#include "core/exec/work.h"

namespace localmass::core {

struct Survey {
  std::vector<VariableSummary> variables;  // One for each that was matched.
  std::vector<Judgement> shortlist;        // The highest rank first.
};

using Judge = std::function<absl::StatusOr<Judgement>(const CoordinatePair&)>;

// Judges every matched coordinate once, and keeps the `listed` of the highest
// rank. Nothing else that it stores grows with their number. Each judge that it
// makes serves one thread, for a stretch of coordinates that cost `cost_each`.
absl::StatusOr<Survey> SurveyCoordinates(const Matching& matching,
                                         absl::FunctionRef<Judge()> make_judge,
                                         double cost_each, int64_t listed,
                                         Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_SURVEY_H_
