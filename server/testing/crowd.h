#ifndef LOCALMASS_SERVER_TESTING_CROWD_H_
#define LOCALMASS_SERVER_TESTING_CROWD_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "server/testing/calls.h"

namespace localmass::server {

// Many clients that all send one ComputeBallMass request.
struct Crowd {
  std::string request;
  int64_t calls = 0;
  int most_in_flight = 1;
  // Calls start at this rate whatever becomes of them. 0: as fast as they end.
  double calls_per_second = 0;
  absl::Duration timeout = kPatience;
};

struct CrowdOutcome {
  int64_t answered = 0;  // With the bytes that a lone call gets.
  int64_t unavailable = 0;
  int64_t other = 0;
  absl::Duration elapsed;
};

CrowdOutcome SendCrowd(const Channel& channel, const Crowd& crowd);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_CROWD_H_
