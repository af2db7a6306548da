#include "client/cli/measures.h"

#include <string>
#include <utility>
#include <vector>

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
      : options_(options), draws_(options.draws), notes_(notes) {
    draws_.history = &history_;
  }
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;

  absl::Status Load(const std::string& argument, v1::Measure& measure) {
    absl::StatusOr<v1::Measure> read =
        io::IsDrawsArgument(argument) ? FromFile(argument) : FromText(argument);
    if (!read.ok()) return read.status();
    measure = *std::move(read);
    return SetDimension(options_, measure);
  }

  // Whether --select had anything to choose from.
  bool saw_names() const { return saw_names_; }

  // A --rename that changed nothing is likely misspelt.
  absl::Status CheckRenames() const {
    for (const io::Rename& rename : draws_.renames) {
      if (history_.renamed.contains(rename.old_name)) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("--rename: no measure has ", io::Quoted(rename.old_name),
                       " and lacks ", io::Quoted(rename.new_name)));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::Measure> FromFile(const std::string& argument) {
    absl::StatusOr<io::FileMeasure> file = io::ReadDraws(argument, draws_);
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
    if (!measure.ok()) return measure;
    saw_names_ |= !measure->variables().empty();
    absl::StatusOr<io::FileMeasure> selected =
        io::SelectVariables(*std::move(measure), draws_);
    if (!selected.ok()) return selected.status();
    notes_ << report::NoteLines(selected->notes);
    return std::move(selected->measure);
  }

  const Options& options_;
  io::NameHistory history_;
  io::DrawsOptions draws_;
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
  status = loader.CheckRenames();
  if (!status.ok()) return status;
  if (options.pooled) {
    measures.target = Pooled(std::move(measures.target));
    if (is_pair)
      measures.approximation = Pooled(std::move(measures.approximation));
  }
  return measures;
}

absl::StatusOr<v1::MassCurve> LoadCurve(const Options& options,
                                        std::ostream& notes) {
  std::vector<std::string> on_curve;
  absl::StatusOr<v1::MassCurve> curve =
      io::ReadCurve(options.curve_file, on_curve);
  if (!curve.ok()) return curve;
  notes << report::NoteLines(on_curve);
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
