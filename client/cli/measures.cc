#include "client/cli/measures.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/curve.h"
#include "client/io/draws/read.h"
#include "client/io/measure_argument.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "localmass/builders.h"

namespace localmass::cli {
namespace {

// For a measure or a curve, which may state its own.
template <typename Message>
absl::Status SetDimension(const Options& options, Message& message) {
  if (!options.dimension) return absl::OkStatus();
  if (message.dimension() != 0 && message.dimension() != *options.dimension) {
    return absl::InvalidArgumentError(
        absl::StrCat("--dimension is ", *options.dimension,
                     ", but the input gives ", message.dimension()));
  }
  message.set_dimension(*options.dimension);
  return absl::OkStatus();
}

class Loader {
 public:
  Loader(const Options& options, std::ostream& notes)
      : options_(options), notes_(notes) {}

  absl::Status Load(const std::string& argument, v1::Measure& measure) {
    absl::StatusOr<v1::Measure> read =
        io::IsDrawsArgument(argument) ? FromFile(argument) : FromText(argument);
    if (!read.ok()) return read.status();
    measure = *std::move(read);
    return SetDimension(options_, measure);
  }

  // Whether --select had anything to choose from.
  bool saw_names() const { return saw_names_; }

 private:
  absl::StatusOr<v1::Measure> FromFile(const std::string& argument) {
    absl::StatusOr<io::FileMeasure> file =
        io::ReadDraws(argument, options_.draws);
    if (!file.ok()) return file.status();
    notes_ << report::NoteLines(file->notes);
    saw_names_ = true;
    return std::move(file->measure);
  }

  absl::StatusOr<v1::Measure> FromText(const std::string& argument) {
    if (options_.draws.reweight) {
      return absl::InvalidArgumentError(
          "--reweight needs a file of ADVI or Laplace draws, not " +
          io::Quoted(argument));
    }
    absl::StatusOr<v1::Measure> measure = io::ReadMeasure(argument);
    if (!measure.ok() || options_.draws.select.empty()) return measure;
    saw_names_ |= !measure->variables().empty();
    return io::SelectVariables(*std::move(measure), options_.draws.select);
  }

  const Options& options_;
  std::ostream& notes_;
  bool saw_names_ = false;
};

}  // namespace

absl::StatusOr<Measures> LoadMeasures(const Options& options,
                                      std::ostream& notes) {
  Loader loader(options, notes);
  Measures measures;
  absl::Status status = loader.Load(options.measure, measures.target);
  if (!status.ok()) return status;
  const bool is_pair = options.command == Command::kCompare ||
                       options.command == Command::kAudit;
  if (options.draws.reweight) {
    measures.approximation = measures.target;
    measures.approximation.mutable_draws()->clear_log_weights();
  } else if (is_pair) {
    status = loader.Load(options.approximation, measures.approximation);
    if (!status.ok()) return status;
  }
  if (!options.draws.select.empty() && !loader.saw_names()) {
    return absl::InvalidArgumentError(
        "--select needs a measure that names its variables");
  }
  if (options.pooled) {
    measures.target = Pooled(std::move(measures.target));
    if (is_pair)
      measures.approximation = Pooled(std::move(measures.approximation));
  }
  return measures;
}

absl::StatusOr<v1::MassCurve> LoadCurve(const Options& options) {
  absl::StatusOr<v1::MassCurve> curve = io::ReadCurve(options.curve_file);
  if (!curve.ok()) return curve;
  if (curve->dimension() == 0 && !options.dimension) {
    return absl::InvalidArgumentError(absl::StrCat(
        options.curve_file,
        " does not give the dimension of the space; add --dimension N"));
  }
  absl::Status status = SetDimension(options, *curve);
  if (!status.ok()) return status;
  return curve;
}

}  // namespace localmass::cli
