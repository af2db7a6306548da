#include "client/io/draws/read.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/draws/arviz.h"
#include "client/io/draws/csv.h"
#include "client/io/draws/files.h"
#include "client/io/draws/network.h"
#include "client/io/draws/numpy.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

enum class Format { kTable, kNetcdf, kNpy, kNpz, kSafetensors };

struct Source {
  Format format;
  std::string path;
  std::string part;  // After the #.
};

std::optional<Format> FormatOf(absl::string_view path) {
  constexpr std::pair<absl::string_view, Format> kExtensions[] = {
      {".csv", Format::kTable},  {".tsv", Format::kTable},
      {".txt", Format::kTable},  {".nc", Format::kNetcdf},
      {".nc4", Format::kNetcdf}, {".npy", Format::kNpy},
      {".npz", Format::kNpz},    {".safetensors", Format::kSafetensors}};
  for (const auto& [extension, format] : kExtensions) {
    if (absl::EndsWithIgnoreCase(path, extension)) return format;
  }
  return std::nullopt;
}

// A # that follows no extension belongs to the path.
std::optional<Source> ParseSource(absl::string_view argument) {
  for (size_t end = 0; end <= argument.size(); ++end) {
    if (end < argument.size() && argument[end] != '#') continue;
    const absl::string_view path = argument.substr(0, end);
    if (const std::optional<Format> format = FormatOf(path)) {
      return Source{*format, std::string(path),
                    std::string(absl::ClippedSubstr(argument, end + 1))};
    }
  }
  return std::nullopt;
}

absl::Status NameCoordinates(const std::vector<Variable>& variables,
                             v1::Measure& measure) {
  // Without names, an audit matches coordinates by position.
  if (variables[0].name.empty()) return absl::OkStatus();
  for (const auto& [name, shape] : variables) {
    absl::Status status = CheckUtf8(name);
    if (!status.ok()) return status;
    v1::Variable& variable = *measure.add_variables();
    variable.set_name(name);
    variable.mutable_shape()->Add(shape.begin(), shape.end());
  }
  return absl::OkStatus();
}

absl::StatusOr<Sample> ReadSample(const Source& source,
                                  const DrawsOptions& options) {
  if (source.format == Format::kNetcdf) {
    return ReadArvizDraws(source.path, source.part, options);
  }
  if (source.format == Format::kTable && !source.part.empty()) {
    return absl::InvalidArgumentError(
        "a table has no parts to name after a #; pick columns with --select");
  }
  const absl::StatusOr<MappedFile> file = MappedFile::Open(source.path);
  if (!file.ok()) return file.status();
  if (source.format == Format::kTable) {
    return ParseCsvDraws(file->bytes(), options);
  }
  return source.format == Format::kNpy
             ? ParseNpyDraws(file->bytes(), source.part, options)
             : ParseNpzDraws(file->bytes(), source.part, options);
}

void AddNotes(const std::string& path, const std::vector<std::string>& notes,
              FileMeasure& result) {
  for (const std::string& note : notes) {
    result.notes.push_back(absl::StrCat(path, ": ", note));
  }
}

absl::StatusOr<FileMeasure> ReadChains(const Source& source,
                                       const DrawsOptions& options) {
  const auto paths = ExpandGlob(source.path);
  if (!paths.ok()) return At(source.path, paths.status());
  FileMeasure result;
  Sample all;
  for (const std::string& path : *paths) {
    absl::StatusOr<Sample> sample =
        ReadSample({source.format, path, source.part}, options);
    if (!sample.ok()) return At(path, sample.status());
    AddNotes(path, sample->notes, result);
    if (all.values.empty()) {
      all = *std::move(sample);
    } else if (absl::Status status = AppendChains(*sample, all); !status.ok()) {
      return At(absl::StrCat(paths->front(), " and ", path,
                             " cannot be chains of one run"),
                status);
    }
  }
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

absl::Status ReadNetwork(const Source& source, const DrawsOptions& options,
                         FileMeasure& result) {
  const absl::StatusOr<MappedFile> file = MappedFile::Open(source.path);
  if (!file.ok()) return file.status();
  const auto weights =
      NormalWeights::Open(file->bytes(), source.part, options.select);
  if (!weights.ok()) return weights.status();
  AddNotes(source.path, weights->notes(), result);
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
    return absl::InvalidArgumentError(
        Quoted(argument) +
        " is not a .csv, .tsv, .nc, .npy, .npz or .safetensors file");
  }
  if (options.reweight && source->format != Format::kTable) {
    return absl::InvalidArgumentError(
        source->path +
        ": --reweight needs the log densities in a CSV file from Stan's "
        "variational, laplace or pathfinder method");
  }
  if (source->format != Format::kSafetensors) {
    return ReadChains(*source, options);
  }
  FileMeasure result;
  const absl::Status status = ReadNetwork(*source, options, result);
  if (!status.ok()) return At(source->path, status);
  return result;
}

absl::StatusOr<v1::Measure> SelectVariables(v1::Measure measure,
                                            absl::string_view select) {
  if (select.empty() || measure.variables().empty()) return measure;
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
    variables.push_back({variable.name(), {shape.begin(), shape.end()}});
    starts.push_back(starts.back() + Product(variables.back().shape));
    absl::Status size = CheckSize("the variables", starts.back());
    if (!size.ok()) return size;
  }
  const auto picks = Select(variables, select);
  if (!picks.ok()) return picks.status();

  v1::Measure result;
  v1::Marginal& marginal = *result.mutable_marginal();
  std::vector<Variable> picked;
  for (const Pick& pick : *picks) {
    picked.push_back(pick.variable);
    const int64_t size = Product(pick.variable.shape);
    for (int64_t i = 0; i < size; ++i) {
      marginal.add_coordinates(starts[pick.source] + pick.offset + i);
    }
  }
  *marginal.mutable_measure() = std::move(measure);
  absl::Status status = NameCoordinates(picked, result);
  if (!status.ok()) return status;
  return result;
}

}  // namespace localmass::io
