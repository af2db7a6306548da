#ifndef CORE_AUDIT_MULTISCALE_SCAN_H_
#define CORE_AUDIT_MULTISCALE_SCAN_H_

#include "core/audit/judgement.h"
#include "core/audit/side.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// Decides the present coordinate of two sides, of which one or both are draws.
// `risk` is the coordinate's share of the audit's.
//
// The line is cut into cells of equal pooled mass. Runs of cells of every width
// are tested, and so are some tails, the atoms and each sample's widest gap.
// Each width, and each of those three, gets an equal share of the risk.
Decision ScanScales(AuditSide& p, AuditSide& q, const AuditOptions& options,
                    double risk);

}  // namespace localmass::core

#endif  // CORE_AUDIT_MULTISCALE_SCAN_H_
