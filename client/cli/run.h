#ifndef LOCALMASS_CLIENT_CLI_RUN_H_
#define LOCALMASS_CLIENT_CLI_RUN_H_

#include <istream>
#include <ostream>
#include <string>
#include <vector>

namespace localmass::cli {

struct Console {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  bool err_is_terminal = false;
};

// The localmass command, given the arguments after its name. Returns its exit
// code.
int Run(std::vector<std::string> arguments, const Console& console);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_RUN_H_
