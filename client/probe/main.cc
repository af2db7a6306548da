// The container's health check: exits with 0 where the server at a plain-text
// address is serving. It links nothing but the client library.

#include <cstdlib>
#include <iostream>

#include "localmass/client.h"

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    std::cerr << "Usage: localmass-probe HOST:PORT\n";
    return 2;
  }
  const auto client = localmass::Client::Connect(argv[1]);
  const absl::Status status =
      client.ok() ? client->CheckHealth({.timeout = absl::Seconds(3)})
                  : client.status();
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << status << "\n";
  return EXIT_FAILURE;
}
