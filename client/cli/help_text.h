// What --help prints under the options.

#ifndef LOCALMASS_CLIENT_CLI_HELP_TEXT_H_
#define LOCALMASS_CLIENT_CLI_HELP_TEXT_H_

#include <string>

#include "client/cli/options.h"

namespace localmass::cli {

// Of the program as a whole, and of one command.
std::string HelpFooter();
std::string HelpFooter(Command command);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_HELP_TEXT_H_
