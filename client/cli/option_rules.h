#ifndef LOCALMASS_CLIENT_CLI_OPTION_RULES_H_
#define LOCALMASS_CLIENT_CLI_OPTION_RULES_H_

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/options.h"

namespace localmass::cli {

// The flags whose meaning depends on others.
struct RawFlags {
  std::optional<Format> format;
  std::vector<std::string> selections;
  std::vector<std::string> renames;
  std::vector<std::string> definitions;
  std::string stan_data;
  std::optional<int> max_request_bytes;
  bool use_tls = false;
  TlsOptions tls;
};

// Applies the rules that span several flags, or throws CLI::ValidationError.
void FinishOptions(const CLI::App& command, RawFlags& raw, Options& options);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_OPTION_RULES_H_
