#ifndef LOCALMASS_CLIENT_CLI_TESTING_H_
#define LOCALMASS_CLIENT_CLI_TESTING_H_

// Runs the command line inside a test.

#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "client/cli/run.h"
#include "client/io/json.h"

namespace localmass::cli {

using Arguments = std::vector<std::string>;

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;
};

inline Outcome Localmass(const Arguments& arguments,
                         const std::string& input = "", bool terminal = false) {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const int code = Run(arguments, {in, out, err, terminal});
  return {code, out.str(), err.str()};
}

template <typename Response>
Response Json(Arguments arguments, const std::string& input = "") {
  arguments.insert(arguments.end(), {"--format", "json"});
  const Outcome outcome = Localmass(arguments, input);
  EXPECT_EQ(outcome.code, 0) << outcome.err;
  Response response;
  EXPECT_EQ(io::ParseJson(outcome.out, response), absl::OkStatus());
  return response;
}

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_TESTING_H_
