#ifndef LOCALMASS_CLIENT_CLI_FLAG_KINDS_H_
#define LOCALMASS_CLIENT_CLI_FLAG_KINDS_H_

// Each declares a flag, whose value goes to a field that must outlive `app`.

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/flag_values.h"
#include "client/io/text.h"

namespace localmass::cli {

template <typename Field, typename Parse>
CLI::Option* AddParsed(CLI::App& app, const std::string& name,
                       const std::string& placeholder, Field& field,
                       const Parse& parse, const std::string& help) {
  const std::function<void(const std::string&)> store =
      [name, &field, parse](const std::string& text) {
        auto value = parse(text);
        if (!value.ok())
          throw CLI::ValidationError(name,
                                     std::string(value.status().message()));
        field = *std::move(value);
      };
  return app.add_option_function(name, store, help)->type_name(placeholder);
}

template <typename Field, typename Value>
CLI::Option* AddChoice(CLI::App& app, const std::string& name,
                       const std::string& placeholder, Field& field,
                       const std::map<std::string, Value>& choices,
                       const std::string& help) {
  const auto choose =
      [choices, placeholder](const std::string& text) -> absl::StatusOr<Value> {
    if (choices.contains(text)) return choices.at(text);
    return absl::InvalidArgumentError(io::Quoted(text) + " is not one of " +
                                      placeholder);
  };
  return AddParsed(app, name, placeholder, field, choose, help);
}

inline CLI::Option* AddSwitch(CLI::App& app, const std::string& name,
                              bool& field, const std::string& help) {
  return app.add_flag_callback(
      name, [&field] { field = true; }, help);
}

// May be repeated. An entry may hold commas, as w[0,3] does, so whoever reads
// the entries splits them.
inline CLI::Option* AddList(CLI::App& app, const std::string& name,
                            const std::string& placeholder,
                            std::vector<std::string>& entries,
                            const std::string& help) {
  return app.add_option(name, entries, help)
      ->type_name(placeholder)
      ->allow_extra_args(false)
      ->check([](const std::string& text) {
        return std::string(NotEmpty(text).status().message());
      });
}

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_FLAG_KINDS_H_
