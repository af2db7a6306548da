#include "client/cli/each.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "client/cli/each_file.h"
#include "client/cli/each_json.h"
#include "client/io/draws/read.h"
#include "client/parts/variables.h"
#include "client/report/each_report.h"
#include "client/report/number_text.h"
#include "core/exec/status_macros.h"

namespace localmass::cli {
namespace {

using EachResponse = v1::ComputeCoordinateMassesResponse;

// Hands the parts of an answer to its report and its file.
class EachPrinter {
 public:
  // The variables must outlive it.
  EachPrinter(const Context& context,
              const v1::ComputeCoordinateMassesRequest& request,
              const std::vector<core::Variable>& variables)
      : context_(context),
        question_(QuestionOf(context.options, request, variables)) {}

  // Refuses what can be known to fail before the work is done.
  absl::Status Begin() {
    if (options_.group_axis &&
        absl::c_none_of(question_.variables, [](const auto& balls) {
          return balls.grouping().has_axis;
        })) {
      return absl::InvalidArgumentError(
          absl::StrCat("--groups: no variable has an axis ",
                       *options_.group_axis, "; they count from 0"));
    }
    const int64_t masses = report::CountMasses(question_);
    constexpr int64_t kMostEverMasses = 1'000'000'000'000;
    if (masses > kMostEverMasses) {
      return absl::InvalidArgumentError(
          absl::StrCat("the answer would have over ",
                       report::Count(kMostEverMasses), " masses"));
    }
    if (options_.format == Format::kJson && options_.each &&
        masses > EachJson::kMostMasses) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the answer has ", report::Count(masses), " masses, and JSON takes ",
          report::Count(EachJson::kMostMasses),
          " at most; use --save or --format csv, or keep less with --select"));
    }
    if (options_.format == Format::kCsv)
      output_.answer = report::EachCsvHeader();
    if (options_.arrays_file.empty()) return absl::OkStatus();
    LOCALMASS_ASSIGN_OR_RETURN(file_,
                               EachFile::Open(options_.arrays_file, question_));
    return absl::OkStatus();
  }

  absl::Status Add(const EachResponse& part) {
    LOCALMASS_ASSIGN_OR_RETURN(const report::PackedMasses masses,
                               cursor_.Next(part));
    summary_.Add(masses);
    if (file_) LOCALMASS_RETURN_IF_ERROR(file_->Add(masses));
    if (options_.format == Format::kJson) json_.Add(masses);
    if (options_.format == Format::kCsv && context_.out) AddCsv(masses);
    if (IsUnwanted()) return absl::CancelledError("the output is closed");
    return absl::OkStatus();
  }

  absl::StatusOr<Output> End(const absl::StatusOr<EachResponse>& rest) {
    if (IsUnwanted()) return std::move(output_);
    if (!rest.ok()) return rest.status();
    LOCALMASS_RETURN_IF_ERROR(cursor_.CheckEnd());
    if (options_.format == Format::kTable) {
      output_.answer = summary_.Table(*rest);
    } else if (options_.format == Format::kCsv) {
      output_.remarks = report::WarningLines(rest->warnings());
    } else {
      LOCALMASS_ASSIGN_OR_RETURN(output_.answer,
                                 json_.Text(*rest, question_, summary_));
    }
    if (file_) {
      const absl::StatusOr<std::string> note = file_->Commit(summary_);
      output_.saving = note.status();
      if (note.ok()) output_.remarks += report::NoteLines({*note});
    }
    return std::move(output_);
  }

 private:
  static report::EachQuestion QuestionOf(
      const Options& options, const v1::ComputeCoordinateMassesRequest& request,
      const std::vector<core::Variable>& variables) {
    report::EachQuestion question = {
        .radii = {request.radii().begin(), request.radii().end()},
        .threshold = options.threshold,
        .is_from_file =
            io::IsDrawsArgument(options.measure) && options.derivation.empty()};
    std::optional<int> axis;
    if (request.has_group_axis()) axis = request.group_axis();
    for (const core::Variable& variable : variables)
      question.variables.emplace_back(variable, axis);
    return question;
  }

  bool IsUnwanted() const { return !context_.out && !file_; }

  // A short answer waits for the end, so that a failure prints none of it.
  void AddCsv(const report::PackedMasses& masses) {
    constexpr size_t kMostKeptBytes = 4 << 20;
    output_.answer += report::EachCsvRows(question_, masses);
    if (output_.answer.size() < kMostKeptBytes) return;
    output_.printing_error =
        context_.progress.Print(context_.out, output_.answer);
    output_.answer.clear();
  }

  const Context& context_;
  const Options& options_ = context_.options;
  const report::EachQuestion question_;
  report::BallCursor cursor_{question_};
  report::EachSummary summary_{question_};
  EachJson json_;
  std::optional<EachFile> file_;
  Output output_;
};

// As formulas name the coordinates of a measure without variables.
std::vector<core::Variable> UnnamedCoordinates(int64_t dimension) {
  return {{.name = "w", .shape = {dimension}}};
}

absl::StatusOr<Output> EachOfSource(
    const Context& context, const v1::ComputeCoordinateMassesRequest& settings,
    const parts::CoordinateSource& source) {
  if (settings.has_group_axis() && source.variables().empty()) {
    return absl::InvalidArgumentError(
        "--groups needs a measure whose variables give the arrays' shapes");
  }
  const std::vector<core::Variable> unnamed =
      UnnamedCoordinates(source.dimension());
  EachPrinter printer(
      context, settings,
      source.variables().empty() ? unnamed : source.variables());
  LOCALMASS_RETURN_IF_ERROR(printer.Begin());
  return printer.End(parts::CoordinateMassesInParts(
      context.client, source, settings, context.InParts(),
      [&](const EachResponse& part) { return printer.Add(part); }));
}

absl::StatusOr<Output> EachOfRequest(
    const Context& context, const v1::ComputeCoordinateMassesRequest& request) {
  const absl::StatusOr<EachResponse> response =
      context.client.ComputeCoordinateMasses(request, context.InParts().call);
  if (!response.ok()) return response.status();
  std::vector<core::Variable> variables;
  for (const v1::Variable& variable : request.measure().variables())
    variables.push_back(parts::VariableOf(variable));
  if (variables.empty()) {
    variables = UnnamedCoordinates(response->log_masses_size() /
                                   std::max(1, request.radii_size()));
  }
  EachPrinter printer(context, request, variables);
  LOCALMASS_RETURN_IF_ERROR(printer.Begin());
  const absl::Status added = printer.Add(*response);
  return added.ok() ? printer.End(response) : printer.End(added);
}

}  // namespace

absl::StatusOr<Output> AnswerEach(
    const Context& context, const v1::ComputeCoordinateMassesRequest& request,
    const parts::CoordinateSource* source) {
  return source != nullptr ? EachOfSource(context, request, *source)
                           : EachOfRequest(context, request);
}

}  // namespace localmass::cli
