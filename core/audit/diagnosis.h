#ifndef CORE_AUDIT_DIAGNOSIS_H_
#define CORE_AUDIT_DIAGNOSIS_H_

#include <string>

#include "core/audit/judgement.h"
#include "core/audit/side.h"

namespace localmass::core {

// How the approximation differs from the target, in a few words, such as "too
// narrow by a factor of 3.1" or "lost spike near 0". No verdict depends on it.
std::string Diagnose(AuditSide& p, AuditSide& q, const Decision& decision);

// A sentence on a pole or an atom at which the Mass Indices differ, or nothing.
std::string NoteOnMassIndices(AuditSide& p, AuditSide& q,
                              const Decision& decision);

}  // namespace localmass::core

#endif  // CORE_AUDIT_DIAGNOSIS_H_
