#ifndef LOCALMASS_CLIENT_REPORT_MODEL_FINDING_H_
#define LOCALMASS_CLIENT_REPORT_MODEL_FINDING_H_

#include <string>

#include "localmass/v1/audit.pb.h"

namespace localmass::report {

// A finding of an audit against a model: "tau: lost. The model puts 0.101 ±
// 0.001 between 0 and 0.5, and the run has none of its 2,000 draws there."
std::string ModelFinding(const v1::AuditCoordinatesResponse& response,
                         const v1::Finding& finding);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_MODEL_FINDING_H_
