#ifndef LOCALMASS_CLIENT_CLI_OPTIONS_H_
#define LOCALMASS_CLIENT_CLI_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "client/cli/derivation.h"
#include "client/io/draws/read.h"
#include "client/io/model/options.h"
#include "localmass/client.h"

namespace localmass::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitMassChanged = 3;
inline constexpr int kExitInconclusive = 4;

enum class Command {
  kMass,
  kIndex,
  kCompare,
  kAudit,
  kBayesFactor,
  kFit,
  kLearningCoefficient,
  kRead,
  kCall,
  kHealth
};
enum class Format { kTable, kJson, kCsv };

// A command line whose flags are all well formed. No file has been read yet.
struct Options {
  Command command = Command::kHealth;

  // For compare and audit, the target. For bayes-factor, the posterior. For
  // fit, a Stan program.
  std::string measure;
  std::string approximation;
  std::string prior;  // For bayes-factor. Empty: the posterior's own.
  std::string curve_file;
  std::string start;  // Draws, for the first Stan program that is read.
  io::DrawsOptions draws;
  Derivation derivation;
  bool pooled = false;
  std::optional<int64_t> dimension;
  std::vector<double> center;
  bool at_mode = false;  // Then `center` is yet to be found.
  std::vector<double> radii;
  bool maximum_norm = false;
  std::optional<double> alpha;
  std::optional<double> tolerance;
  std::optional<uint64_t> seed;

  bool each = false;
  std::optional<double> threshold;
  std::optional<int32_t> group_axis;
  std::string arrays_file;

  std::optional<double> tolerated_factor;
  std::optional<double> resolution;
  bool joint = false;
  std::optional<int32_t> max_findings;
  bool every_coordinate = false;
  bool gate = false;
  std::string draws_file;

  std::string data_file;
  std::string held_out_file;
  io::TableModelOptions model;
  bool laplace_only = false;
  std::optional<bool> temper;
  std::string laplace_file;
  std::string posterior_file;

  std::string loss;
  std::vector<std::string> loss_parameters;  // Lists, as they were typed.
  std::optional<double> scale;

  bool binary = false;  // For read.

  std::string rpc;
  std::string request_file = "-";

  std::string server;    // Empty: run the service in this process.
  ClientOptions client;  // Its limit on requests also holds in this process.
  absl::Duration timeout = absl::InfiniteDuration();
  Format format = Format::kTable;
  std::string report_file;
  // The flags that bear on the numbers, as they were typed.
  std::string choices;
};

// The options, or the code to exit with once help or a usage error is printed.
std::variant<Options, int> ParseCommandLine(std::vector<std::string> arguments,
                                            std::ostream& out,
                                            std::ostream& err);

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_OPTIONS_H_
