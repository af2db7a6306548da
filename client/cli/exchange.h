#ifndef LOCALMASS_CLIENT_CLI_EXCHANGE_H_
#define LOCALMASS_CLIENT_CLI_EXCHANGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/context.h"
#include "client/cli/requests.h"

namespace localmass::cli {

// Sends the question, and writes out its answer. The readers' `notes` are for a
// report's page.
absl::StatusOr<Output> Ask(const Context& context, const std::string& notes,
                           Question& question);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_EXCHANGE_H_
