#ifndef LOCALMASS_CLIENT_STAN_COMPILE_H_
#define LOCALMASS_CLIENT_STAN_COMPILE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace localmass::stan {

// Runs compile.sh, and returns the path of the program's library. Calls
// `on_compiling` first, unless that is in the cache. If this process dies, in
// whatever way, the compiler stops too.
absl::StatusOr<std::string> Compile(const std::string& program,
                                    absl::FunctionRef<void()> on_compiling);

}  // namespace localmass::stan

#endif  // LOCALMASS_CLIENT_STAN_COMPILE_H_
