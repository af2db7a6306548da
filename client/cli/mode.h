#ifndef LOCALMASS_CLIENT_CLI_MODE_H_
#define LOCALMASS_CLIENT_CLI_MODE_H_

// A measure's mode is a symmetric family's center, or a posterior's MAP, which
// the service finds. A marginal's is those coordinates of the whole measure's.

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

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_MODE_H_
