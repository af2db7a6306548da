#ifndef LOCALMASS_CLIENT_STAN_ARGUMENT_H_
#define LOCALMASS_CLIENT_STAN_ARGUMENT_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace localmass::stan {

struct StanFiles {
  std::string program;
  std::string data;  // Empty for none.
};

// The files of "model.stan#data.json" or "model.stan". Nothing for any other
// argument.
std::optional<StanFiles> ParseArgument(absl::string_view argument);

}  // namespace localmass::stan

#endif  // LOCALMASS_CLIENT_STAN_ARGUMENT_H_
