// The words in which tables and plots show one parameter's Bayes factor.

#ifndef LOCALMASS_CLIENT_REPORT_BAYES_FACTOR_H_
#define LOCALMASS_CLIENT_REPORT_BAYES_FACTOR_H_

#include <string>

#include "localmass/v1/bayes_factor.pb.h"

namespace localmass::report {

// A coordinate without a name is "[3]".
std::string Name(const v1::BayesFactor& factor);

// "12.3", a bound such as "> 450", or "undetermined".
std::string FactorCell(const v1::BayesFactor& factor);

// Such as "strong against the null", "weak" or "undetermined".
std::string EvidenceCell(const v1::BayesFactor& factor);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_BAYES_FACTOR_H_
