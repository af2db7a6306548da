#ifndef CORE_AUDIT_HISTOGRAM_H_
#define CORE_AUDIT_HISTOGRAM_H_

#include "core/audit/judgement.h"
#include "core/audit/side.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// The most bins that a histogram has, its atoms included.
inline constexpr size_t kMostBins = 256;

// Bins over both sides' bulk and the decision's region. They are narrower where
// mass is concentrated, so that a spike shows at its own height.
Histogram MakeHistogram(AuditSide& p, AuditSide& q, const Decision& decision);

}  // namespace localmass::core

#endif  // CORE_AUDIT_HISTOGRAM_H_
