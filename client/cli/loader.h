#ifndef LOCALMASS_CLIENT_CLI_LOADER_H_
#define LOCALMASS_CLIENT_CLI_LOADER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/sources.h"
#include "client/cli/stan_models.h"
#include "client/io/draws/read.h"

namespace localmass::cli {

// A measure as it was read, before --derive is applied to it.
struct Loaded {
  v1::Measure measure;
  SharedSource file;  // In place of `measure`, where the question splits.
  // Given if it has the names that the formulas use.
  std::optional<Derivation::Spellings> spellings;
  absl::Status lacks;  // Why a measure with names has not.
};

// Refuses a --dimension that is not the input's own. An `own` of 0 is none.
absl::Status CheckDimensionFlag(const Options& options, int64_t own);

// Reads a command line's measures in turn, so that a name means the same
// elements in each.
class Loader {
 public:
  Loader(const Options& options, StanModels& models, std::ostream& notes,
         Progress& progress);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;

  // Looks at the second measure before the first is loaded, so that a large
  // file is refused early if the second rules out parts.
  void ReadAhead(const std::string& argument);
  absl::StatusOr<Loaded> Load(const std::string& argument);

  // Whether the question splits, and every measure so far can be cut.
  bool splits() const { return splits_; }
  // Whether --select had anything to choose from.
  bool saw_names() const { return saw_names_; }
  // A --rename that changed nothing is likely misspelt.
  absl::Status CheckRenames() const;

 private:
  bool derives() const { return !options_.derivation.empty(); }

  absl::StatusOr<Loaded> Read(const std::string& argument);
  absl::StatusOr<Loaded> FromProgram(const stan::StanFiles& files);
  absl::Status SetStart(int parameter_variables, v1::Measure& model);
  absl::StatusOr<Loaded> FromFile(const std::string& argument);
  absl::StatusOr<Loaded> FromMeasure(v1::Measure measure);
  // Refuses a file as soon as it shows that the request would be too large.
  absl::StatusOr<io::FileMeasure> ReadWhole(const std::string& argument,
                                            io::DrawsOptions options) const;
  absl::StatusOr<v1::Measure> Renamed(v1::Measure measure);
  absl::StatusOr<v1::Measure> Noted(absl::StatusOr<io::FileMeasure> read);
  Derivation::Spellings Spelt(
      std::string io::NameHistory::Spellings::*way) const;

  const Options& options_;
  StanModels& models_;
  std::ostream& notes_;
  Progress& progress_;
  std::string start_ = options_.start;  // Until a program takes it.
  io::NameHistory history_;
  io::DrawsOptions draws_ = options_.draws;
  io::DrawsOptions for_formulas_;
  // By its argument. It may come from a pipe, and so is read only once.
  std::map<std::string, absl::StatusOr<v1::Measure>> read_ahead_;
  bool splits_ = SplitsIntoParts(options_);
  int64_t bytes_left_ = options_.client.max_request_bytes;
  bool saw_names_ = false;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_LOADER_H_
