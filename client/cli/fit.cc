#include "client/cli/fit.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/measures.h"
#include "client/cpp/model_request.h"
#include "client/io/draws/read.h"
#include "client/io/message_file.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "localmass/builders.h"

namespace localmass::cli {
namespace {

absl::StatusOr<io::TableText> ReadTable(const std::string& path) {
  absl::StatusOr<std::string> text = io::ReadTextFile(path);
  if (!text.ok()) return io::At(path, text.status());
  return io::TableText{path, *std::move(text)};
}

absl::Status Save(const std::string& path, v1::Measure measure,
                  const v1::AnalyzeModelRequest& request) {
  for (const std::string& name : request.parameters())
    AddVariable(measure, name);
  return io::WriteMessageFile(path, measure);
}

absl::Status SaveLaplace(const std::string& path,
                         const v1::AnalyzeModelRequest& request,
                         const v1::AnalyzeModelResponse& response) {
  v1::Measure laplace;
  *laplace.mutable_gaussian() = response.laplace();
  if (!response.laplace_is_unconstrained())
    return Save(path, std::move(laplace), request);
  // Its coordinates are not the parameters, and must not be matched with them.
  AddVariable(laplace, "unconstrained", {response.laplace().mean_size()});
  return io::WriteMessageFile(path, laplace);
}

absl::StatusOr<io::TableModel> LoadProgram(const Options& options,
                                           StanModels& models,
                                           std::ostream& notes,
                                           Progress& progress) {
  LOCALMASS_ASSIGN_OR_RETURN(Measures measures,
                             LoadMeasures(options, models, notes, progress));
  io::TableModel model = {internal::ModelRequest(std::move(measures.target)),
                          {{"Model", options.measure}}};
  model.request.set_laplace_only(options.laplace_only);
  return model;
}

}  // namespace

absl::StatusOr<io::TableModel> LoadModel(const Options& options,
                                         StanModels& models,
                                         std::ostream& notes,
                                         Progress& progress) {
  if (!options.measure.empty())
    return LoadProgram(options, models, notes, progress);
  progress.Begin("Reading");
  for (const std::string& prior : options.model.priors) {
    if (!io::IsDrawsArgument(prior)) continue;
    return absl::InvalidArgumentError(
        "--prior: " + io::Quoted(prior) +
        " holds draws or weights; give a family, or a .json or .txtpb file");
  }
  const absl::StatusOr<io::TableText> data = ReadTable(options.data_file);
  if (!data.ok()) return data.status();
  std::optional<io::TableText> held_out;
  if (!options.held_out_file.empty()) {
    absl::StatusOr<io::TableText> table = ReadTable(options.held_out_file);
    if (!table.ok()) return table.status();
    held_out = *std::move(table);
  }
  absl::StatusOr<io::TableModel> model =
      io::MakeModel(*data, held_out, options.model);
  if (!model.ok()) return model;
  notes << report::NoteLines(model->notes);
  model->request.set_laplace_only(options.laplace_only);
  if (options.temper) model->request.set_temper(*options.temper);
  return model;
}

absl::Status InTermsOfFlags(const absl::Status& refusal,
                            const v1::AnalyzeModelRequest& request) {
  if (request.model().prior().has_log_density()) return refusal;
  // Paths within the request, the innermost last, and what the user wrote.
  std::vector<std::pair<std::string, std::string>> flags = {
      {"model.factors[0].formula.log_likelihood", "--formula"},
      {"model.factors[0].regression.design", "the regression"},
      {"model.prior.", "--prior: "}};
  // Only the priors of single parameters are sure to be a factor each.
  if (request.model().prior().product().factors_size() ==
      request.parameters_size()) {
    for (int i = 0; i < request.parameters_size(); ++i) {
      flags.emplace_back(absl::StrCat("model.prior.product.factors[", i, "]."),
                         "--prior of " + request.parameters(i) + ": ");
    }
  }
  const std::string field = core::FieldOf(refusal);
  std::string message(refusal.message());
  for (const auto& [path, flag] : flags) {
    if (absl::StartsWith(field, path))
      message = absl::StrCat(
          flag, absl::ClippedSubstr(refusal.message(), path.size()));
  }
  if (core::DetailOf(refusal, core::kCauseKey) == core::kUndefinedFormula) {
    message +=
        ". A parameter that must be positive needs a prior that says so, such "
        "as --prior 'NAME=log_normal(0, 1)'";
  }
  return {refusal.code(), message};
}

absl::Status SaveMeasures(const Options& options,
                          const v1::AnalyzeModelRequest& request,
                          const v1::AnalyzeModelResponse& response) {
  absl::Status status;
  if (!options.posterior_file.empty()) {
    v1::Measure posterior;
    *posterior.mutable_posterior() = request.model();
    status = Save(options.posterior_file, std::move(posterior), request);
  }
  if (options.laplace_file.empty()) return status;
  if (response.has_laplace()) {
    status.Update(SaveLaplace(options.laplace_file, request, response));
  } else {
    status.Update(absl::FailedPreconditionError(
        options.laplace_file +
        " was not written: the posterior has no Laplace Gaussian, as the "
        "warnings explain"));
  }
  return status;
}

}  // namespace localmass::cli
