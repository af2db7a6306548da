#ifndef LOCALMASS_CLIENT_REPORT_DRAWS_CSV_H_
#define LOCALMASS_CLIENT_REPORT_DRAWS_CSV_H_

#include <string>

#include "absl/status/statusor.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::report {

// Draws of `measure`, under its labels. The columns .chain and .log_weight
// follow, as R's posterior package and our own reader know them.
absl::StatusOr<std::string> DrawsCsv(const v1::Measure& measure,
                                     const v1::Draws& draws);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_DRAWS_CSV_H_
