#ifndef LOCALMASS_CLIENT_CLI_CONTEXT_H_
#define LOCALMASS_CLIENT_CLI_CONTEXT_H_

// What answering a question takes, and what it gives.

#include <ostream>
#include <string>

#include "absl/status/status.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/stan_models.h"
#include "client/cpp/in_parts.h"
#include "localmass/client.h"

namespace localmass::cli {

struct Context {
  parts::PartsOptions InParts() const {
    return {.call = {.timeout = options.timeout, .models = models.Functions()},
            .progress = progress.Listener(),
            .max_request_bytes = options.client.max_request_bytes};
  }

  const Client& client;
  const Options& options;
  const StanModels& models;
  Progress& progress;
  std::ostream& out;  // For the start of an answer that is too long to keep.
};

struct Output {
  std::string answer;
  std::string remarks;  // What the answer's format has no place for.
  std::string page;     // For --report.
  int exit_code = 0;
  absl::Status saving;     // A failure here does not hold back the answer.
  int printing_error = 0;  // The errno, if the answer's start failed to print.
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_CONTEXT_H_
