#ifndef LOCALMASS_SERVER_TESTING_MATCHERS_H_
#define LOCALMASS_SERVER_TESTING_MATCHERS_H_

#include <string>

#include "client/testing/matchers.h"

namespace localmass::server {

using client_testing::FailsWith;
using client_testing::FromText;
using client_testing::IsRefused;

inline auto IsOk() { return FailsWith(absl::StatusCode::kOk, ""); }

inline auto IsUnavailable(const std::string& words) {
  return FailsWith(absl::StatusCode::kUnavailable, words);
}

inline auto IsUnimplemented(const std::string& words) {
  return FailsWith(absl::StatusCode::kUnimplemented, words);
}

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_MATCHERS_H_
