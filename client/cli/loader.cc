#include "client/cli/loader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/measure_argument.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "core/exec/status_macros.h"

namespace localmass::cli {

absl::Status CheckDimensionFlag(const Options& options, int64_t own) {
  if (own == 0 || options.dimension.value_or(own) == own)
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "--dimension is ", *options.dimension, ", but the input gives ", own));
}

Loader::Loader(const Options& options, StanModels& models, std::ostream& notes,
               Progress& progress)
    : options_(options), models_(models), notes_(notes), progress_(progress) {
  draws_.history = &history_;
  draws_.progress = progress.Listener();
  for_formulas_ = draws_;
  for_formulas_.select = absl::StrJoin(options.derivation.Sources(), ",");
  for_formulas_.quantities = options.derivation.Names();
}

void Loader::ReadAhead(const std::string& argument) {
  if (!splits_ || io::IsDrawsArgument(argument)) return;
  const absl::StatusOr<v1::Measure>& measure = read_ahead_[argument] =
      io::ReadMeasure(argument);
  if (measure.ok()) splits_ = parts::SourceOf(*measure) != nullptr;
}

absl::StatusOr<Loaded> Loader::Load(const std::string& argument) {
  LOCALMASS_ASSIGN_OR_RETURN(Loaded loaded, Read(argument));
  LOCALMASS_RETURN_IF_ERROR(
      CheckDimensionFlag(options_, loaded.file ? loaded.file->dimension()
                                               : loaded.measure.dimension()));
  if (loaded.file) return loaded;
  if (options_.dimension) loaded.measure.set_dimension(*options_.dimension);
  splits_ = splits_ && parts::SourceOf(loaded.measure) != nullptr;
  bytes_left_ -= static_cast<int64_t>(loaded.measure.ByteSizeLong());
  return loaded;
}

absl::Status Loader::CheckRenames() const {
  for (const io::Rename& rename : draws_.renames) {
    if (history_.renamed.contains(rename.old_name)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("--rename: no measure has ", io::Quoted(rename.old_name),
                     " and lacks ", io::Quoted(rename.new_name)));
  }
  return absl::OkStatus();
}

absl::StatusOr<Loaded> Loader::Read(const std::string& argument) {
  const std::optional<stan::StanFiles> files = stan::ParseArgument(argument);
  if (!files) progress_.Begin("Reading");
  if (!files && io::IsDrawsArgument(argument)) return FromFile(argument);
  if (options_.draws.reweight) {
    return absl::InvalidArgumentError(
        "--reweight needs a file of ADVI or Laplace draws, not " +
        io::Quoted(argument));
  }
  if (files) return FromProgram(*files);
  auto ahead = read_ahead_.extract(argument);
  LOCALMASS_ASSIGN_OR_RETURN(
      v1::Measure measure,
      ahead ? std::move(ahead.mapped()) : io::ReadMeasure(argument));
  if (derives() || options_.each || measure.has_derived() ||
      options_.command == Command::kBayesFactor) {
    AddImpliedVariables(measure);
  }
  return FromMeasure(std::move(measure));
}

absl::StatusOr<Loaded> Loader::FromProgram(const stan::StanFiles& files) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const StanModels::Added added,
      models_.Add(files,
                  /*needs_constants=*/options_.command == Command::kFit));
  LOCALMASS_ASSIGN_OR_RETURN(Loaded loaded, FromMeasure(added.measure));
  v1::Measure& measure = loaded.measure;
  v1::Measure& whole = measure.has_marginal()
                           ? *measure.mutable_marginal()->mutable_measure()
                           : measure;
  // The start is matched to the whole model, so both need the same renames.
  LOCALMASS_ASSIGN_OR_RETURN(whole, Renamed(added.measure));
  LOCALMASS_RETURN_IF_ERROR(SetStart(added.parameter_variables, whole));
  return loaded;
}

absl::Status Loader::SetStart(int parameter_variables, v1::Measure& model) {
  std::string source = std::exchange(start_, "");
  const bool was_given = !source.empty();
  // The service would start from an audit's draws itself, but gets only what
  // --select or --derive leaves of them.
  if (!was_given && options_.command == Command::kAudit &&
      (!draws_.select.empty() || derives())) {
    source = stan::ParseArgument(options_.measure) ? options_.approximation
                                                   : options_.measure;
  }
  if (!was_given && !io::IsDrawsArgument(source)) return absl::OkStatus();

  progress_.Begin("Reading");
  // Generated quantities can be many, and need not be finite.
  io::NameHistory own_history;
  io::DrawsOptions options = draws_;
  options.history = &own_history;
  std::vector<std::string> names;
  names.reserve(parameter_variables);
  for (int i = 0; i < parameter_variables; ++i)
    names.push_back(model.variables(i).name());
  options.select = absl::StrJoin(names, ",");
  absl::StatusOr<io::FileMeasure> start = ReadWhole(source, options);
  if (!start.ok() && was_given) {
    // The service matches unnamed draws by position, and says what others
    // lack.
    options.select.clear();
    start = ReadWhole(source, options);
    if (!start.ok()) return io::At("--start", start.status());
  }
  if (!start.ok() || (!was_given && !start->measure.has_draws()))
    return absl::OkStatus();
  history_.renamed.merge(own_history.renamed);
  *model.mutable_log_density()->mutable_start() = std::move(start->measure);
  return absl::OkStatus();
}

// Only the elements that the formulas use are read.
absl::StatusOr<Loaded> Loader::FromFile(const std::string& argument) {
  Loaded loaded;
  if (derives()) {
    absl::StatusOr<io::FileMeasure> file = ReadWhole(argument, for_formulas_);
    if (!absl::IsNotFound(file.status())) {
      LOCALMASS_ASSIGN_OR_RETURN(loaded.measure, Noted(std::move(file)));
      if (!loaded.measure.variables().empty())
        loaded.spellings = Spelt(&io::NameHistory::Spellings::among_picks);
      return loaded;
    }
    loaded.lacks = file.status();
  }
  saw_names_ = true;
  if (splits_) {
    LOCALMASS_ASSIGN_OR_RETURN(io::FileCoordinates file,
                               io::OpenDraws(argument, draws_));
    notes_ << report::NoteLines(file.notes);
    loaded.file = std::move(file.source);
    return loaded;
  }
  LOCALMASS_ASSIGN_OR_RETURN(loaded.measure,
                             Noted(ReadWhole(argument, draws_)));
  return loaded;
}

// The source of derived quantities stays whole, since a posterior's marginal
// is only draws, which do not reach into small balls.
absl::StatusOr<Loaded> Loader::FromMeasure(v1::Measure measure) {
  Loaded loaded;
  if (derives() && !measure.variables().empty()) {
    v1::Measure names;
    *names.mutable_variables() = measure.variables();
    loaded.lacks = Noted(io::SelectVariables(names, for_formulas_)).status();
    if (loaded.lacks.ok()) {
      loaded.spellings = Spelt(&io::NameHistory::Spellings::among_all);
      LOCALMASS_ASSIGN_OR_RETURN(loaded.measure, Renamed(std::move(measure)));
      return loaded;
    }
    if (!absl::IsNotFound(loaded.lacks)) return loaded.lacks;
  }
  saw_names_ |= !measure.variables().empty();
  LOCALMASS_ASSIGN_OR_RETURN(
      loaded.measure, Noted(io::SelectVariables(std::move(measure), draws_)));
  return loaded;
}

absl::StatusOr<io::FileMeasure> Loader::ReadWhole(
    const std::string& argument, io::DrawsOptions options) const {
  // --reweight sends the draws twice.
  const int64_t bytes_per_number = options.reweight ? 16 : 8;
  options.max_numbers = std::max<int64_t>(0, bytes_left_) / bytes_per_number;
  absl::StatusOr<io::FileMeasure> file = io::ReadDraws(argument, options);
  if (!absl::IsResourceExhausted(file.status())) return file;
  return TooLargeToSend(options_, file.status().message());
}

absl::StatusOr<v1::Measure> Loader::Renamed(v1::Measure measure) {
  return Noted(io::SelectVariables(
      std::move(measure), {.renames = draws_.renames, .history = &history_}));
}

absl::StatusOr<v1::Measure> Loader::Noted(
    absl::StatusOr<io::FileMeasure> read) {
  if (!read.ok()) return read.status();
  notes_ << report::NoteLines(read->notes);
  return std::move(read->measure);
}

Derivation::Spellings Loader::Spelt(
    std::string io::NameHistory::Spellings::*way) const {
  Derivation::Spellings spellings;
  for (const auto& [name, ways] : history_.spellings)
    spellings[name] = ways.*way;
  return spellings;
}

}  // namespace localmass::cli
