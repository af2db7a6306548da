#include "client/io/draws/read.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/draws/arviz.h"
#include "client/io/draws/coda.h"
#include "client/io/draws/csv.h"
#include "client/io/draws/file_source.h"
#include "client/io/draws/files.h"
#include "client/io/draws/getdist.h"
#include "client/io/draws/network.h"
#include "client/io/draws/numpy.h"
#include "client/io/draws/pytorch.h"
#include "client/io/draws/rename.h"
#include "client/io/draws/select.h"
#include "client/io/draws/shards.h"
#include "client/io/draws/source.h"
#include "client/io/draws/tensor_recipe.h"
#include "client/io/draws/weights.h"
#include "client/io/text.h"
#include "client/parts/variables.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

absl::Status NameCoordinates(const std::vector<Variable>& variables,
                             v1::Measure& measure) {
  measure.clear_variables();
  LOCALMASS_RETURN_IF_ERROR(CheckNames(variables));
  parts::AddVariables(variables, measure);
  return absl::OkStatus();
}

absl::StatusOr<SelectedDraws> ReadTable(const std::string& path,
                                        const FileBytes& file,
                                        const DrawsOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::optional<std::string> index,
                             FindCodaIndex(path));
  if (index) return ParseCodaDraws(*index, file.view(), options);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<std::string> columns,
                             FindGetDistColumns(path));
  return ParseCsvDraws(file, options, columns);
}

absl::StatusOr<SelectedDraws> ReadSample(const Source& source,
                                         const DrawsOptions& options) {
  if (source.format == FileFormat::kNetcdf) {
    return ReadArvizDraws(source.path, source.part, options);
  }
  if (source.format == FileFormat::kTable && !source.part.empty()) {
    return absl::InvalidArgumentError(
        "after a #, a table takes only weights=NAME, log_weights=NAME or "
        "weights=none; pick columns with --select");
  }
  LOCALMASS_ASSIGN_OR_RETURN(const FileBytes file, FileBytes::Map(source.path));
  if (source.format == FileFormat::kTable) {
    return ReadTable(source.path, file, options);
  }
  return source.format == FileFormat::kNpy
             ? ParseNpyDraws(file, source.part, options)
             : ParseNpzDraws(file, source.part, options);
}

// Reads a run's first file. If every file holds more than its share of the
// limit, the run is refused without reading the values of any.
absl::StatusOr<SelectedDraws> ReadFirstSample(
    const Source& source, absl::Span<const std::string> paths,
    const DrawsOptions& options) {
  const auto read = [&](const std::string& path, const DrawsOptions& how) {
    return ReadSample({source.format, path, source.part}, how);
  };
  if (!options.max_numbers || paths.size() == 1) return read(paths[0], options);
  NameHistory history = *options.history;
  DrawsOptions for_share = options;
  for_share.history = &history;
  *for_share.max_numbers /= std::ssize(paths);
  absl::StatusOr<SelectedDraws> first = read(paths[0], for_share);
  if (!absl::IsResourceExhausted(first.status())) {
    *options.history = std::move(history);
    return first;
  }
  for_share.progress = nullptr;
  for (const std::string& path : paths.subspan(1)) {
    if (!absl::IsResourceExhausted(read(path, for_share).status()))
      return read(paths[0], options);
  }
  return first;
}

absl::Status NothingToReweightBy(const Source& source) {
  return absl::InvalidArgumentError(
      source.path +
      ": --reweight needs importance weights, or the log densities in a CSV "
      "file from Stan's variational, laplace or pathfinder method");
}

absl::StatusOr<FileCoordinates> ReadChains(Source source,
                                           DrawsOptions options) {
  const absl::StatusOr<WeightsOption> weights = TakeWeightsOption(source.part);
  if (!weights.ok()) return At(source.path, weights.status());
  options.weights = *weights;
  NameHistory own_history;
  if (options.history == nullptr) options.history = &own_history;
  auto paths = ExpandGlob(source.path);
  if (paths.ok()) paths = WithCodaChains(*paths);
  if (!paths.ok()) return At(source.path, paths.status());
  SelectedDraws all;
  std::vector<NotesOfPart> notes;
  for (const std::string& path : *paths) {
    const DrawsOptions for_file =
        OptionsForPart(options, notes.size(), paths->size(), all.Numbers());
    absl::StatusOr<SelectedDraws> sample =
        notes.empty()
            ? ReadFirstSample(source, *paths, for_file)
            : ReadSample({source.format, path, source.part}, for_file);
    if (absl::IsResourceExhausted(sample.status()))
      return At(source.path, sample.status());
    if (!sample.ok()) return At(path, sample.status());
    notes.push_back({path, std::move(sample->notes)});
    if (notes.size() == 1) {
      all = *std::move(sample);
    } else if (absl::Status status = AppendChains(*std::move(sample), all);
               !status.ok()) {
      return At(absl::StrCat(paths->front(), " and ", path,
                             " cannot be chains of one run"),
                status);
    }
  }
  if (options.reweight &&
      (all.log_weights.empty() || all.weights_count_repeats)) {
    return NothingToReweightBy(source);
  }
  ExpandRepeats(all);
  LOCALMASS_RETURN_IF_ERROR(
      At(source.path, CheckLimit(all.Numbers(), options.max_numbers)));
  LOCALMASS_RETURN_IF_ERROR(At(source.path, CheckNames(all.variables)));
  return FileCoordinates{SourceOfDraws(source.path, std::move(all)),
                         MergeNotes(notes, "each file of " + source.path)};
}

absl::StatusOr<FileCoordinates> OpenCheckpoint(const Source& source,
                                               const DrawsOptions& options) {
  if (options.reweight) return NothingToReweightBy(source);
  LOCALMASS_ASSIGN_OR_RETURN(const Shards shards,
                             OpenShards(source.path, source.format));
  std::vector<std::string> notes = shards.notes;
  auto network = OpenNetwork(source.path, shards, source.part, options, notes);
  if (!network.ok()) return At(source.path, network.status());
  for (std::string& note : notes) note = absl::StrCat(source.path, ": ", note);
  return FileCoordinates{*std::move(network), std::move(notes)};
}

}  // namespace

bool IsDrawsArgument(absl::string_view argument) {
  return ParseSource(argument).has_value();
}

absl::StatusOr<FileCoordinates> OpenDraws(const std::string& argument,
                                          const DrawsOptions& options) {
  const std::optional<Source> source = ParseSource(argument);
  if (!source) {
    return absl::InvalidArgumentError(Quoted(argument) +
                                      " is not a table (.csv, .tsv, .txt, "
                                      ".dat, .log or .p), nor a .nc, .npy, "
                                      ".npz or .safetensors file");
  }
  if (source->format == FileFormat::kPyTorch)
    return RefusePyTorchFile(source->path);
  const bool is_checkpoint =
      source->format == FileFormat::kSafetensors ||
      (source->format == FileFormat::kNpz && LooksLikeARecipe(source->part));
  return is_checkpoint ? OpenCheckpoint(*source, options)
                       : ReadChains(*source, options);
}

absl::StatusOr<FileMeasure> ReadDraws(const std::string& argument,
                                      const DrawsOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(FileCoordinates file,
                             OpenDraws(argument, options));
  LOCALMASS_ASSIGN_OR_RETURN(v1::Measure measure,
                             parts::TakeWhole(*file.source));
  return FileMeasure{std::move(measure), std::move(file.notes)};
}

absl::StatusOr<FileMeasure> SelectVariables(v1::Measure measure,
                                            const DrawsOptions& options) {
  if ((options.select.empty() && options.renames.empty()) ||
      measure.variables().empty()) {
    return FileMeasure{std::move(measure)};
  }
  std::vector<Variable> variables;
  std::vector<int64_t> starts = {0};
  for (const v1::Variable& variable : measure.variables()) {
    const auto& shape = variable.shape();
    if (variable.name().empty() ||
        std::any_of(shape.begin(), shape.end(),
                    [](int64_t extent) { return extent <= 0; })) {
      return absl::InvalidArgumentError(
          absl::StrCat("variables[", variables.size(),
                       "] needs a name, and extents that are positive"));
    }
    const Variable& added = variables.emplace_back(parts::VariableOf(variable));
    starts.push_back(starts.back() + Product(added.shape));
    if (starts.back() >= kCeilingOfProducts) {
      return absl::InvalidArgumentError(
          "the variables have too many elements to count");
    }
    if (!added.labels.empty() &&
        std::ssize(added.labels) != Product(added.shape)) {
      return absl::InvalidArgumentError(
          absl::StrCat("variables[", variables.size() - 1,
                       "] needs a label for each element, or none"));
    }
  }
  FileMeasure result;
  if (options.select.empty()) {
    ApplyRenames(options, variables);
    result.measure = std::move(measure);
    LOCALMASS_RETURN_IF_ERROR(NameCoordinates(variables, result.measure));
    return result;
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Pick> picks,
                             Select({variables}, options, result.notes));
  LOCALMASS_RETURN_IF_ERROR(CheckLimit(Dimension(picks), options.max_numbers));
  LOCALMASS_RETURN_IF_ERROR(CheckFitsAMessage(Dimension(picks)));
  v1::Marginal& marginal = *result.measure.mutable_marginal();
  std::vector<Variable> picked;
  for (const Pick& pick : picks) {
    picked.push_back(pick.variable);
    for (const int64_t offset : pick.Offsets(variables[pick.source].shape))
      marginal.add_coordinates(starts[pick.source] + offset);
  }
  *marginal.mutable_measure() = std::move(measure);
  LOCALMASS_RETURN_IF_ERROR(NameCoordinates(picked, result.measure));
  return result;
}

}  // namespace localmass::io
