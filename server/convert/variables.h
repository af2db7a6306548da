#ifndef LOCALMASS_SERVER_CONVERT_VARIABLES_H_
#define LOCALMASS_SERVER_CONVERT_VARIABLES_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "localmass/core/variable.h"
#include "localmass/v1/measure.pb.h"
#include "server/field_path.h"

namespace localmass::server {

// A measure's variables, if it has any, must have distinct names and cover its
// `dimension` coordinates exactly. Their labels and dimensions must suit them.
absl::Status CheckVariables(const v1::Measure& measure, int64_t dimension,
                            const FieldPath& path);

std::vector<core::Variable> VariablesOf(const v1::Measure& measure);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_VARIABLES_H_
