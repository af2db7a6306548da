#ifndef LOCALMASS_CLIENT_CLI_EACH_JSON_H_
#define LOCALMASS_CLIENT_CLI_EACH_JSON_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/report/each_report.h"

namespace localmass::cli {

// Joins the parts of an answer into one response, and prints that.
class EachJson {
 public:
  static constexpr int64_t kMostMasses = 1'000'000;

  void Add(const report::PackedMasses& masses);

  // `rest` gives all but the lists. A threshold adds the summary's counts.
  absl::StatusOr<std::string> Text(
      const v1::ComputeCoordinateMassesResponse& rest,
      const report::EachQuestion& question, const report::EachSummary& summary);

 private:
  v1::ComputeCoordinateMassesResponse whole_;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_EACH_JSON_H_
