#include "client/stan/argument.h"

#include "absl/strings/match.h"

namespace localmass::stan {

// A # that does not follow the extension belongs to a path.
std::optional<StanFiles> ParseArgument(absl::string_view argument) {
  for (size_t end = 0; end <= argument.size(); ++end) {
    if (end < argument.size() && argument[end] != '#') continue;
    const absl::string_view program = argument.substr(0, end);
    if (absl::EndsWithIgnoreCase(program, ".stan")) {
      return StanFiles{std::string(program),
                       std::string(absl::ClippedSubstr(argument, end + 1))};
    }
  }
  return std::nullopt;
}

}  // namespace localmass::stan
