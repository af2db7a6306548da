#ifndef LOCALMASS_CLIENT_CLI_MODE_H_
#define LOCALMASS_CLIENT_CLI_MODE_H_

// A measure's mode is a symmetric family's center, or a posterior's MAP, which
// the service finds. A marginal's is those coordinates of the whole measure's.

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/cli/requests.h"
#include "localmass/client.h"

namespace localmass::cli {

// Does what `--at mode` asks, by the request's first measure. Returns lines for
// the user, on the point and any doubts about it.
absl::StatusOr<std::string> CenterOnMode(const Client& client,
                                         const Options& options,
                                         Request& request);

// A warning if `widest`, the largest of `balls`, holds next to nothing because
// of where it is, not because it is small.
std::optional<v1::Warning> WarnIfFarFromMode(const Client& client,
                                             const Options& options,
                                             const v1::Measure& measure,
                                             v1::Balls balls,
                                             const v1::BallMass& widest);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_MODE_H_
