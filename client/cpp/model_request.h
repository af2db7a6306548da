#ifndef LOCALMASS_CLIENT_CPP_MODEL_REQUEST_H_
#define LOCALMASS_CLIENT_CPP_MODEL_REQUEST_H_

#include "localmass/v1/model.pb.h"

namespace localmass::internal {

// Asks about a measure that is a posterior, with the dimension and the names
// that the measure gives it.
v1::AnalyzeModelRequest ModelRequest(v1::Measure posterior);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_MODEL_REQUEST_H_
