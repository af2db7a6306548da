#ifndef LOCALMASS_CLIENT_CLI_EACH_FILE_H_
#define LOCALMASS_CLIENT_CLI_EACH_FILE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/io/arrays_out/array_writer.h"
#include "client/report/each_report.h"

namespace localmass::cli {

// Refuses a --save onto a file that the command reads, by whatever name.
absl::Status CheckInputIsSpared(const Options& options);

// The file of --save: an array of log masses, or a mask, for each variable.
class EachFile {
 public:
  // The question must outlive the result.
  static absl::StatusOr<EachFile> Open(const std::string& path,
                                       const report::EachQuestion& question);

  absl::Status Add(const report::PackedMasses& masses);
  // Returns a sentence on what the file holds.
  absl::StatusOr<std::string> Commit(const report::EachSummary& summary);

 private:
  EachFile() = default;

  std::string path_;
  const report::EachQuestion* question_ = nullptr;
  std::unique_ptr<io::ArrayWriter> writer_;
  bool is_undetermined_ = false;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_EACH_FILE_H_
