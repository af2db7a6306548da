#ifndef LOCALMASS_CLIENT_REPORT_MASS_ERROR_H_
#define LOCALMASS_CLIENT_REPORT_MASS_ERROR_H_

#include <algorithm>

#include "localmass/v1/ball_mass.pb.h"

namespace localmass::report {

// The farther end of a log mass's interval; if small, the mass's relative
// error.
inline double LogMassError(const v1::BallMass& mass) {
  // An empty ball has all three at -infinity, whose differences are NaN.
  if (mass.log_mass_lower() == mass.log_mass_upper()) return 0;
  return std::max(mass.log_mass_upper() - mass.log_mass(),
                  mass.log_mass() - mass.log_mass_lower());
}

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_MASS_ERROR_H_
