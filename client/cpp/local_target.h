#ifndef LOCALMASS_CLIENT_CPP_LOCAL_TARGET_H_
#define LOCALMASS_CLIENT_CPP_LOCAL_TARGET_H_

#include "absl/strings/string_view.h"

namespace localmass::internal {

// Whether every address of a gRPC target means this machine, wherever it is
// read. No name is looked up.
bool IsLocalTarget(absl::string_view target);

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_LOCAL_TARGET_H_
