#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "client/cli/run.h"

int main(int argc, char** argv) {
  // gRPC's own log would come before, and repeat, the one line of a failure.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  return localmass::cli::Run(
      {argv + 1, argv + argc},
      {std::cin, std::cout, std::cerr, isatty(STDERR_FILENO) == 1});
}
