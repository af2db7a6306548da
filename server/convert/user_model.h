#ifndef LOCALMASS_SERVER_CONVERT_USER_MODEL_H_
#define LOCALMASS_SERVER_CONVERT_USER_MODEL_H_

#include <cstdint>

#include "localmass/core/log_density.h"
#include "localmass/v1/measure.pb.h"
#include "server/convert/model_caller.h"

namespace localmass::server {

// All but the start of a measure that is a log density. Its functions ask
// `caller`, which must outlive them.
core::UserModel UserModelOf(const v1::Measure& measure, ModelCaller& caller);

// How many coordinates the measure has; 0 if its counts are out of range.
int64_t CoordinatesOf(const v1::LogDensity& law);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_USER_MODEL_H_
