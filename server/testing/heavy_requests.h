#ifndef LOCALMASS_SERVER_TESTING_HEAVY_REQUESTS_H_
#define LOCALMASS_SERVER_TESTING_HEAVY_REQUESTS_H_

#include <string>
#include <vector>

namespace localmass::server {

struct HeavyRequest {
  std::string name;
  const char* method;
  std::string bytes;
};

// A large valid request for each way in which the core works. Most take longer
// in proportion to `radii`.
std::vector<HeavyRequest> HeavyRequests(int radii);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_HEAVY_REQUESTS_H_
