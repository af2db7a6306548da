#include "client/io/draws/read.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/draws/arviz.h"
#include "client/io/draws/coda.h"
#include "client/io/draws/csv.h"
#include "client/io/draws/files.h"
#include "client/io/draws/getdist.h"
#include "client/io/draws/network.h"
#include "client/io/draws/numpy.h"
#include "client/io/draws/rename.h"
#include "client/io/draws/select.h"
#include "client/io/draws/shards.h"
#include "client/io/draws/source.h"
#include "client/io/draws/weights.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

absl::Status NameCoordinates(const std::vector<Variable>& variables,
                             v1::Measure& measure) {
  measure.clear_variables();
  // Without names, an audit matches coordinates by position.
  if (variables[0].name.empty()) return absl::OkStatus();
  for (const Variable& each : variables) {
    LOCALMASS_RETURN_IF_ERROR(CheckUtf8(each.name));
    v1::Variable& variable = *measure.add_variables();
    variable.set_name(each.name);
    variable.mutable_shape()->Add(each.shape.begin(), each.shape.end());
    for (const std::string& label : each.labels) {
      LOCALMASS_RETURN_IF_ERROR(CheckUtf8(label));
      variable.add_labels(label);
    }
    for (const std::string& dimension : each.dimensions) {
      LOCALMASS_RETURN_IF_ERROR(CheckUtf8(dimension));
      variable.add_dimensions(dimension);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<SelectedDraws> ReadTable(const std::string& path,
                                        absl::string_view text,
                                        const DrawsOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::optional<std::string> index,
                             FindCodaIndex(path));
  if (index) return ParseCodaDraws(*index, text, options);
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<std::string> columns,
                             FindGetDistColumns(path));
  return ParseCsvDraws(text, options, columns);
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
  const absl::StatusOr<MappedFile> file = MappedFile::Open(source.path);
  if (!file.ok()) return file.status();
  if (source.format == FileFormat::kTable) {
    return ReadTable(source.path, file->bytes(), options);
  }
  return source.format == FileFormat::kNpy
             ? ParseNpyDraws(file->bytes(), source.part, options)
             : ParseNpzDraws(file->bytes(), source.part, options);
}

absl::Status NothingToReweightBy(const Source& source) {
  return absl::InvalidArgumentError(
      source.path +
      ": --reweight needs importance weights, or the log densities in a CSV "
      "file from Stan's variational, laplace or pathfinder method");
}

absl::StatusOr<FileMeasure> ReadChains(Source source, DrawsOptions options) {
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
    absl::StatusOr<SelectedDraws> sample =
        ReadSample({source.format, path, source.part}, options);
    if (!sample.ok()) return At(path, sample.status());
    notes.push_back({path, std::move(sample->notes)});
    if (all.values.empty()) {
      all = *std::move(sample);
    } else if (absl::Status status = AppendChains(*sample, all); !status.ok()) {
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
  FileMeasure result{.notes = MergeNotes(notes, "each file of " + source.path)};
  const absl::Status status = NameCoordinates(all.variables, result.measure);
  if (!status.ok()) return At(source.path, status);
  v1::Draws& draws = *result.measure.mutable_draws();
  v1::Matrix& matrix = *draws.mutable_values();
  matrix.set_rows(std::ssize(all.values) / all.dimension);
  matrix.set_columns(all.dimension);
  matrix.mutable_values()->Add(all.values.begin(), all.values.end());
  draws.mutable_log_weights()->Add(all.log_weights.begin(),
                                   all.log_weights.end());
  draws.mutable_chain_lengths()->Add(all.chain_lengths.begin(),
                                     all.chain_lengths.end());
  if (all.kind != RowKind::kChains) {
    draws.set_kind(all.kind == RowKind::kResampled
                       ? v1::Draws::KIND_RESAMPLED
                       : v1::Draws::KIND_INDEPENDENT);
  }
  if (all.significant_digits > 0)
    draws.set_significant_digits(all.significant_digits);
  return result;
}

absl::Status ReadNetwork(const Source& source, const Shards& shards,
                         const DrawsOptions& options, FileMeasure& result) {
  const auto weights =
      NormalWeights::Open(shards.tensors, source.part, options);
  if (!weights.ok()) return weights.status();
  for (const std::string& tensor : shards.repeated) {
    if (!weights->Uses(tensor)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("several files have the tensor ", Quoted(tensor),
                     ", so they are not shards of one network"));
  }
  for (const auto* notes : {&shards.notes, &weights->notes()}) {
    for (const std::string& note : *notes) {
      result.notes.push_back(absl::StrCat(source.path, ": ", note));
    }
  }
  v1::LocationScale& normal = *result.measure.mutable_normal();
  const auto dimension = static_cast<int>(weights->dimension());
  normal.mutable_loc()->Resize(dimension, 0);
  normal.mutable_scale()->Resize(dimension, 0);
  absl::Status status = weights->Read(
      absl::MakeSpan(normal.mutable_loc()->mutable_data(), dimension),
      absl::MakeSpan(normal.mutable_scale()->mutable_data(), dimension));
  if (!status.ok()) return status;
  return NameCoordinates(weights->Variables(), result.measure);
}

}  // namespace

bool IsDrawsArgument(absl::string_view argument) {
  return ParseSource(argument).has_value();
}

absl::StatusOr<FileMeasure> ReadDraws(const std::string& argument,
                                      const DrawsOptions& options) {
  const std::optional<Source> source = ParseSource(argument);
  if (!source) {
    return absl::InvalidArgumentError(Quoted(argument) +
                                      " is not a table (.csv, .tsv, .txt, "
                                      ".dat, .log or .p), nor a .nc, .npy, "
                                      ".npz or .safetensors file");
  }
  if (source->format != FileFormat::kSafetensors) {
    return ReadChains(*source, options);
  }
  if (options.reweight) return NothingToReweightBy(*source);
  LOCALMASS_ASSIGN_OR_RETURN(const Shards shards, OpenShards(source->path));
  FileMeasure result;
  const absl::Status status = ReadNetwork(*source, shards, options, result);
  if (!status.ok()) return At(source->path, status);
  return result;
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
    const Variable& added = variables.emplace_back(
        Variable{variable.name(),
                 {shape.begin(), shape.end()},
                 {variable.labels().begin(), variable.labels().end()},
                 {variable.dimensions().begin(), variable.dimensions().end()}});
    starts.push_back(starts.back() + Product(added.shape));
    LOCALMASS_RETURN_IF_ERROR(CheckSize("the variables", starts.back()));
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
  v1::Marginal& marginal = *result.measure.mutable_marginal();
  std::vector<Variable> picked;
  for (const Pick& pick : picks) {
    picked.push_back(pick.variable);
    const int64_t size = Product(pick.variable.shape);
    for (int64_t i = 0; i < size; ++i) {
      marginal.add_coordinates(starts[pick.source] + pick.offset + i);
    }
  }
  *marginal.mutable_measure() = std::move(measure);
  LOCALMASS_RETURN_IF_ERROR(NameCoordinates(picked, result.measure));
  return result;
}

}  // namespace localmass::io
