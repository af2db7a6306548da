// The words that an audit's table, conclusion and page have in common.

#ifndef LOCALMASS_CLIENT_REPORT_AUDIT_WORDS_H_
#define LOCALMASS_CLIENT_REPORT_AUDIT_WORDS_H_

#include <string>

#include "localmass/v1/audit.pb.h"

namespace localmass::report {

bool HasDraws(const v1::AuditCoordinatesResponse& response);
bool HasHeavyWeights(const v1::AuditCoordinatesResponse& response);

// A coordinate without a name is "[3]".
std::string Name(const v1::Finding& finding);
std::string Name(const v1::JointFinding& finding, int index);
std::string Names(const v1::JointFinding& finding);

// "kept", "lost", "gained", "inconclusive", or "differs" in its place.
std::string VerdictWord(v1::Verdict verdict, bool differs = false);

// Whether the region is lost, gained or differs.
bool IsChanged(const v1::JointFinding& finding);

struct Ends {
  double lower;
  double upper;
};
Ends RegionOf(const v1::Finding& finding);
// The same, but an end that is only a hair beyond 0 is 0.
Ends ShownRegionOf(const v1::Finding& finding);
// By its ends, unless they would print alike.
std::string RegionText(const v1::Finding& finding);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_AUDIT_WORDS_H_
