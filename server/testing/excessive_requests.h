#ifndef LOCALMASS_SERVER_TESTING_EXCESSIVE_REQUESTS_H_
#define LOCALMASS_SERVER_TESTING_EXCESSIVE_REQUESTS_H_

#include <functional>
#include <string>
#include <vector>

namespace localmass::server {

struct ExcessiveRequest {
  std::string name;
  std::string limit;  // The one that the refusal should name.
  const char* method;
  std::function<std::string()> bytes;
};

// Ways to pass the default limits of a server that has 2 GiB.
std::vector<ExcessiveRequest> ExcessiveRequests();

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_EXCESSIVE_REQUESTS_H_
