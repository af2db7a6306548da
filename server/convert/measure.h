#ifndef LOCALMASS_SERVER_CONVERT_MEASURE_H_
#define LOCALMASS_SERVER_CONVERT_MEASURE_H_

#include "absl/status/statusor.h"
#include "localmass/core/measure.h"
#include "localmass/v1/measure.pb.h"
#include "server/convert/model_caller.h"
#include "server/field_path.h"

namespace localmass::server {

// Makes the measure that stands at `path` in a request. An error starts with
// the whole path of the field at fault. This is real work, which may factorise
// matrices: call it only on a request that has been admitted.
absl::StatusOr<core::Measure> ToCore(const v1::Measure& measure,
                                     const FieldPath& path,
                                     const RequestContext& context);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_MEASURE_H_
