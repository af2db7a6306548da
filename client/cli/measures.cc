#include "client/cli/measures.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/curve.h"
#include "client/io/draws/read.h"
#include "client/io/measure_argument.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "core/exec/status_macros.h"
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
  Loader(const Options& options, StanModels& models, std::ostream& notes)
      : options_(options),
        models_(models),
        draws_(options.draws),
        notes_(notes) {
    draws_.history = &history_;
  }
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;

  absl::Status Load(const std::string& argument, v1::Measure& measure) {
    absl::StatusOr<v1::Measure> read = Read(argument);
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
  absl::StatusOr<v1::Measure> Read(const std::string& argument) {
    const std::optional<stan::StanFiles> files = stan::ParseArgument(argument);
    if (!files && io::IsDrawsArgument(argument)) return FromFile(argument);
    if (options_.draws.reweight) {
      return absl::InvalidArgumentError(
          "--reweight needs a file of ADVI or Laplace draws, not " +
          io::Quoted(argument));
    }
    if (files) return FromProgram(*files);
    LOCALMASS_ASSIGN_OR_RETURN(v1::Measure measure, io::ReadMeasure(argument));
    return Selected(std::move(measure));
  }

  absl::StatusOr<v1::Measure> FromProgram(const stan::StanFiles& files) {
    LOCALMASS_ASSIGN_OR_RETURN(const StanModels::Added added,
                               models_.Add(files));
    LOCALMASS_ASSIGN_OR_RETURN(v1::Measure measure, Selected(added.measure));
    v1::Measure& whole = measure.has_marginal()
                             ? *measure.mutable_marginal()->mutable_measure()
                             : measure;
    // The start is matched to the whole model, so both need the same renames.
    io::DrawsOptions of_start = draws_;
    of_start.select.clear();
    LOCALMASS_ASSIGN_OR_RETURN(io::FileMeasure renamed,
                               io::SelectVariables(added.measure, of_start));
    whole = std::move(renamed.measure);
    LOCALMASS_RETURN_IF_ERROR(SetStart(added.parameter_variables, whole));
    return measure;
  }

  absl::Status SetStart(int parameter_variables, v1::Measure& model) {
    std::string source = std::exchange(start_, "");
    const bool was_given = !source.empty();
    // The service would start from an audit's draws itself, but gets only what
    // --select leaves of them.
    if (!was_given && options_.command == Command::kAudit &&
        !draws_.select.empty()) {
      source = stan::ParseArgument(options_.measure) ? options_.approximation
                                                     : options_.measure;
    }
    if (!was_given && !io::IsDrawsArgument(source)) return absl::OkStatus();

    // Generated quantities can be many, and need not be finite.
    io::NameHistory own_history;
    io::DrawsOptions options = draws_;
    options.history = &own_history;
    std::vector<std::string> names;
    names.reserve(parameter_variables);
    for (int i = 0; i < parameter_variables; ++i)
      names.push_back(model.variables(i).name());
    options.select = absl::StrJoin(names, ",");
    absl::StatusOr<io::FileMeasure> start = io::ReadDraws(source, options);
    if (!start.ok() && was_given) {
      // The service matches unnamed draws by position, and says what others
      // lack.
      options.select.clear();
      start = io::ReadDraws(source, options);
      if (!start.ok()) return io::At("--start", start.status());
    }
    if (!start.ok() || (!was_given && !start->measure.has_draws()))
      return absl::OkStatus();
    history_.renamed.merge(own_history.renamed);
    *model.mutable_log_density()->mutable_start() = std::move(start->measure);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Measure> FromFile(const std::string& argument) {
    absl::StatusOr<io::FileMeasure> file = io::ReadDraws(argument, draws_);
    if (!file.ok()) return file.status();
    notes_ << report::NoteLines(file->notes);
    saw_names_ = true;
    return std::move(file->measure);
  }

  absl::StatusOr<v1::Measure> Selected(v1::Measure measure) {
    saw_names_ |= !measure.variables().empty();
    absl::StatusOr<io::FileMeasure> selected =
        io::SelectVariables(std::move(measure), draws_);
    if (!selected.ok()) return selected.status();
    notes_ << report::NoteLines(selected->notes);
    return std::move(selected->measure);
  }

  const Options& options_;
  StanModels& models_;
  std::string start_ = options_.start;  // Until a program takes it.
  io::NameHistory history_;
  io::DrawsOptions draws_;
  std::ostream& notes_;
  bool saw_names_ = false;
};

}  // namespace

absl::StatusOr<Measures> LoadMeasures(const Options& options,
                                      StanModels& models, std::ostream& notes) {
  Loader loader(options, models, notes);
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
