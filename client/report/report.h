#ifndef LOCALMASS_CLIENT_REPORT_REPORT_H_
#define LOCALMASS_CLIENT_REPORT_REPORT_H_

#include <string>

#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::report {

// For people: rounded numbers, the method, warnings, and last a sentence that
// says what they mean.
std::string Table(const v1::ComputeBallMassResponse& response);
std::string Table(const v1::EstimateMassIndexResponse& response);
std::string Table(const v1::ComputeReKlBoundsResponse& response);

// For programs: exact numbers, empty where absent. Columns may be added at the
// end, but are never renamed, moved or removed.
std::string Csv(const v1::ComputeBallMassResponse& response);
std::string Csv(const v1::EstimateMassIndexResponse& response);
std::string Csv(const v1::ComputeReKlBoundsResponse& response);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_REPORT_H_
