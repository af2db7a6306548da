#include "client/cli/exchange.h"

#include <set>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/each.h"
#include "client/cli/fit.h"
#include "client/cli/mode.h"
#include "client/io/json.h"
#include "client/io/model/default_prior.h"
#include "client/io/replace_file.h"
#include "client/report/draws_csv.h"
#include "client/report/html/page.h"
#include "client/report/layout.h"
#include "client/report/report.h"
#include "client/stan/argument.h"
#include "core/exec/field_error.h"

namespace localmass::cli {
namespace {

absl::StatusOr<Output> AsJson(const google::protobuf::Message& response) {
  absl::StatusOr<std::string> text = io::PrintJson(response);
  if (!text.ok()) return text.status();
  return Output{*std::move(text)};
}

absl::StatusOr<Output> AsJson(const v1::AuditCoordinatesResponse& response) {
  const absl::StatusOr<std::string> text = io::PrintJson(response);
  if (!text.ok()) return text.status();
  return Output{io::WithEveryCenter(*text)};
}

absl::StatusOr<Output> AsJson(const report::Fit& fit) {
  return AsJson(fit.response);
}

absl::StatusOr<Output> AsJson(const report::Coefficient& coefficient) {
  return AsJson(coefficient.response);
}

// The service's refusal, with the user's flag in place of the request's field.
absl::Status WithFlagForField(const Options& options,
                              const absl::Status& refusal) {
  const std::string field = core::FieldOf(refusal);
  std::string flag;
  if (options.command == Command::kLearningCoefficient) {
    if (field == "loss.formula.text") flag = "--loss";
    if (field == "center") flag = "--at";
  }
  if (options.command == Command::kBayesFactor) {
    // An index may follow, as in radius[1].
    for (const auto& [name, spelt] :
         {std::pair("center", "--at"), std::pair("radius", "--radius")}) {
      if (absl::StartsWith(field, name)) flag = spelt;
    }
  }
  const std::vector<std::string> names = options.derivation.Names();
  for (size_t i = 0; i < names.size(); ++i) {
    if (absl::EndsWith(field,
                       absl::StrCat("derived.quantities[", i, "].formula")))
      flag = "--derive: the formula of " + names[i];
  }
  if (flag.empty()) return refusal;
  return {
      refusal.code(),
      absl::StrCat(flag, absl::ClippedSubstr(refusal.message(), field.size()))};
}

int GateCode(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_KEPT) return 0;
  const bool changed =
      verdict == v1::VERDICT_LOST || verdict == v1::VERDICT_GAINED;
  return changed ? kExitMassChanged : kExitInconclusive;
}

bool ShareNoName(const v1::AuditCoordinatesRequest& request,
                 const Sources& sources) {
  const auto names_of = [](const v1::Measure& measure,
                           const SharedSource& source) {
    std::set<absl::string_view> names;
    for (const v1::Variable& variable : measure.variables())
      names.insert(variable.name());
    if (source == nullptr) return names;
    for (const core::Variable& variable : source->variables())
      names.insert(variable.name);
    return names;
  };
  const auto names = names_of(request.target(), sources.target);
  const auto others = names_of(request.approximation(), sources.approximation);
  return !names.empty() && !others.empty() &&
         absl::c_none_of(others, [&](absl::string_view name) {
           return names.contains(name);
         });
}

absl::Status SaveDraws(const std::string& file,
                       const v1::AuditCoordinatesRequest& request,
                       const v1::AuditCoordinatesResponse& response) {
  if (!response.has_corrected_draws()) {
    return absl::FailedPreconditionError(
        file + " was not written, since the model's law is undetermined");
  }
  const absl::StatusOr<std::string> text =
      report::DrawsCsv(request.target(), response.corrected_draws());
  return text.ok() ? io::ReplaceFile(file, *text) : text.status();
}

report::html::Subject SubjectOf(const Options& options) {
  if (options.command == Command::kCall) {
    const bool piped = options.request_file == "-";
    return {.measure = piped ? "standard input" : options.request_file};
  }
  if (options.command == Command::kFit) return {.measure = options.data_file};
  if (options.command == Command::kLearningCoefficient)
    return {.measure = options.loss};
  if (!options.prior.empty())
    return {options.prior, options.measure, options.choices};
  if (options.draws.reweight)
    return {options.measure + ", reweighted", options.measure, options.choices};
  return {options.curve_file.empty() ? options.measure : options.curve_file,
          options.approximation,
          options.choices,
          {},
          stan::ParseArgument(options.measure) ? report::Target::kModel
                                               : report::Target::kMeasure};
}

// Sends one kind of request and writes out its response.
class Exchange {
 public:
  Exchange(const Context& context, const Sources& sources,
           const std::string& notes)
      : context_(context), sources_(sources) {
    for (absl::string_view line :
         absl::StrSplit(notes, '\n', absl::SkipEmpty()))
      subject_.notes.emplace_back(absl::StripPrefix(line, report::kNotePrefix));
  }

  absl::StatusOr<Output> operator()(
      const v1::ComputeBallMassRequest& request) const {
    return Render(sources_.target
                      ? parts::PooledMassInParts(client_, *sources_.target,
                                                 request, in_parts_)
                      : client_.ComputeBallMass(request, call_));
  }
  absl::StatusOr<Output> operator()(
      const v1::ComputeCoordinateMassesRequest& request) const {
    return AnswerEach(context_, request, sources_.target.get());
  }
  absl::StatusOr<Output> operator()(
      const v1::EstimateMassIndexRequest& request) const {
    const auto response = client_.EstimateMassIndex(request, call_);
    if (request.has_curve()) return Render(response, request.curve());
    if (request.has_loss() && response.ok())
      return OfLoss({request, *response});
    // Only the page's plot needs masses, and it can do without them.
    v1::ComputeBallMassResponse masses;
    if (response.ok() && !options_.report_file.empty()) {
      v1::Balls balls = BallsAt(request.center(), {});
      balls.set_automatic_radii(kPlottedRadii);
      masses = client_.ComputeBallMass(request.measure(), balls, call_)
                   .value_or(masses);
    }
    return Render(response, masses);
  }
  absl::StatusOr<Output> operator()(
      const v1::ComputeReKlBoundsRequest& request) const {
    return Render(client_.ComputeReKlBounds(request, call_));
  }
  absl::StatusOr<Output> operator()(
      const v1::AuditCoordinatesRequest& request) const {
    auto response =
        sources_.target
            ? parts::AuditInParts(client_, *sources_.target,
                                  *sources_.approximation, request, in_parts_)
            : client_.AuditCoordinates(request, call_);
    if (absl::IsInvalidArgument(response.status()) &&
        options_.command == Command::kAudit && ShareNoName(request, sources_)) {
      return absl::InvalidArgumentError(
          absl::StrCat(response.status().message(),
                       ". If one parameter has two names, match them with "
                       "--rename OLD=NEW"));
    }
    absl::Status saving;
    if (response.ok() && !options_.draws_file.empty()) {
      saving = SaveDraws(options_.draws_file, request, *response);
      response->clear_corrected_draws();
    }
    const bool ranked = !request.every_coordinate();
    absl::StatusOr<Output> output = Render(response, ranked);
    if (!output.ok()) return output;
    output->saving = saving;
    if (options_.gate) output->exit_code = GateCode(response->verdict());
    return output;
  }
  absl::StatusOr<Output> operator()(
      const v1::ComputeBayesFactorsRequest& request) const {
    const auto response = client_.ComputeBayesFactors(request, call_);
    absl::StatusOr<Output> output = Render(response);
    if (!output.ok() || !request.posterior().has_derived() ||
        request.posterior().derived().measure().has_draws()) {
      return output;
    }
    // The answer asks for the model, which the user has already given.
    if (absl::c_any_of(response->factors(), [](const v1::BayesFactor& factor) {
          return !factor.has_log_bayes_factor() && factor.assumes_one_mode();
        })) {
      output->remarks += report::NoteLines(
          {("A derived quantity is sampled even from a model. For a number in "
            "place of a bound, make it a parameter of the model.")});
    }
    return output;
  }
  absl::StatusOr<Output> operator()(
      const v1::AnalyzeModelRequest& request) const {
    return OfModel(request, client_.AnalyzeModel(request, call_), {});
  }
  absl::StatusOr<Output> operator()(const io::TableModel& model) const {
    const auto analyze = [&](const v1::AnalyzeModelRequest& request) {
      return client_.AnalyzeModel(request, call_);
    };
    absl::StatusOr<Output> output =
        OfModel(model.request, io::AnalyzeTableModel(model, analyze),
                model.description);
    if (!output.ok()) return InTermsOfFlags(output.status(), model.request);
    return output;
  }
  absl::StatusOr<Output> operator()(const v1::RunBatchRequest& request) const {
    const auto response = client_.RunBatch(request, call_);
    if (!response.ok()) return response.status();
    return AsJson(*response);
  }
  absl::StatusOr<Output> operator()(const HealthRequest&) const {
    absl::Status status = client_.CheckHealth(call_);
    if (!status.ok()) return status;
    if (options_.format == Format::kJson)
      return Output{"{\"status\": \"SERVING\"}\n"};
    if (options_.format == Format::kCsv) return Output{"status\nSERVING\n"};
    return Output{"SERVING: the service is taking calls.\n"};
  }

 private:
  static constexpr int kPlottedRadii = 24;

  absl::StatusOr<Output> OfModel(
      const v1::AnalyzeModelRequest& request,
      absl::StatusOr<v1::AnalyzeModelResponse> response,
      const std::vector<report::Row>& description) const {
    if (!response.ok()) return response.status();
    const absl::StatusOr<report::Fit> fit =
        report::Fit(request, *std::move(response), description);
    absl::StatusOr<Output> output = Render(fit, request.model());
    if (!output.ok()) return output;
    if (options_.format != Format::kTable)
      output->remarks.insert(0, report::DescriptionLines(*fit));
    output->saving = SaveMeasures(options_, request, fit->response);
    return output;
  }

  absl::StatusOr<Output> OfLoss(const report::Coefficient& coefficient) const {
    absl::StatusOr<Output> output =
        Render(absl::StatusOr<report::Coefficient>(coefficient));
    // The order of the parameters may not be the one that the user meant.
    if (output.ok() && options_.format != Format::kTable &&
        options_.command == Command::kLearningCoefficient &&
        options_.loss_parameters.empty()) {
      output->remarks.insert(
          0, report::NoteLines({"The point is " + coefficient.point + "."}));
    }
    return output;
  }

  static std::string Table(const auto& response, report::Target /*target*/) {
    return report::Table(response);
  }
  static std::string Table(const v1::AuditCoordinatesResponse& response,
                           report::Target target) {
    return report::Table(response, target);
  }

  template <typename Response>
  absl::StatusOr<Output> AsText(const Response& response) const {
    if (options_.format == Format::kJson) return AsJson(response);
    if (options_.format == Format::kTable)
      return Output{Table(response, subject_.target)};
    return Output{report::Csv(response),
                  report::WarningLines(response.warnings())};
  }

  template <typename Response>
  absl::StatusOr<Output> Render(const absl::StatusOr<Response>& response,
                                const auto&... for_page) const {
    if (!response.ok()) return response.status();
    absl::StatusOr<Output> output = AsText(*response);
    if (output.ok() && !options_.report_file.empty())
      output->page = report::html::Page(subject_, *response, for_page...);
    return output;
  }

  const Context& context_;
  const Sources& sources_;
  const Client& client_ = context_.client;
  const Options& options_ = context_.options;
  const parts::PartsOptions in_parts_ = context_.InParts();
  const CallOptions& call_ = in_parts_.call;
  report::html::Subject subject_ = SubjectOf(options_);
};

}  // namespace

absl::StatusOr<Output> Ask(const Context& context, const std::string& notes,
                           Question& question) {
  const absl::StatusOr<std::string> centering =
      CenterOnMode(context.client, context.options, question.request);
  if (!centering.ok()) return centering.status();
  absl::StatusOr<Output> output =
      std::visit(Exchange(context, question.sources, notes),
                 std::as_const(question.request));
  if (!output.ok()) {
    return context.models.Explained(
        WithFlagForField(context.options, output.status()));
  }
  output->remarks.insert(0, *centering);
  return output;
}

}  // namespace localmass::cli
