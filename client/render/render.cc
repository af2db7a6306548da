#include "client/render/render.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <optional>
#include <vector>

#include "client/parts/variables.h"
#include "client/report/each_report.h"
#include "client/report/html/page.h"
#include "client/report/report.h"
#include "core/exec/status_macros.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::render {
namespace {

using ::google::protobuf::Struct;
using ::google::protobuf::Value;
using Input = ::google::protobuf::io::ZeroCopyInputStream;

// False at the end of the input, or if the message is damaged.
bool ReadNext(Input& input, google::protobuf::MessageLite& message) {
  message.Clear();
  return google::protobuf::util::ParseDelimitedFromZeroCopyStream(
      &message, &input, /*clean_eof=*/nullptr);
}

const Value& Member(const Struct& context, const std::string& name) {
  const auto found = context.fields().find(name);
  return found == context.fields().end() ? Value::default_instance()
                                         : found->second;
}

std::vector<std::string> Texts(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& text : list.list_value().values())
    texts.push_back(text.string_value());
  return texts;
}

report::html::Subject SubjectOf(const Struct& context, const v1::Call& call) {
  return {.measure = Member(context, "measure").string_value(),
          .approximation = Member(context, "approximation").string_value(),
          .options = Member(context, "options").string_value(),
          .notes = Texts(Member(context, "notes")),
          .target = call.audit_coordinates().target().has_log_density()
                        ? report::Target::kModel
                        : report::Target::kMeasure};
}

std::vector<report::Row> DescriptionOf(const Struct& context) {
  std::vector<report::Row> rows;
  for (const Value& row : Member(context, "description").list_value().values())
    rows.push_back(Texts(row));
  return rows;
}

// `part` holds the first part. The method and the warnings are the last one's.
absl::StatusOr<std::string> EachTable(
    const v1::ComputeCoordinateMassesRequest& request, v1::Result part,
    Input& input) {
  std::vector<core::Variable> variables;
  for (const v1::Variable& variable : request.measure().variables())
    variables.push_back(parts::VariableOf(variable));
  std::optional<int> axis;
  if (request.has_group_axis()) axis = request.group_axis();
  report::EachQuestion question = {
      .radii = {request.radii().begin(), request.radii().end()}};
  for (const core::Variable& variable : variables)
    question.variables.emplace_back(variable, axis);

  report::BallCursor cursor(question);
  report::EachSummary summary(question);
  for (v1::Result next;; part.Swap(&next)) {
    LOCALMASS_ASSIGN_OR_RETURN(const report::PackedMasses masses,
                               cursor.Next(part.compute_coordinate_masses()));
    summary.Add(masses);
    if (!ReadNext(input, next)) break;
  }
  LOCALMASS_RETURN_IF_ERROR(cursor.CheckEnd());
  return summary.Table(part.compute_coordinate_masses());
}

}  // namespace

absl::StatusOr<std::string> Render(Medium medium, Input& input) {
  Struct context;
  v1::Call call;
  v1::Result result;
  if (!ReadNext(input, context) || !ReadNext(input, call) ||
      !ReadNext(input, result)) {
    return absl::InvalidArgumentError("the input is damaged or incomplete");
  }
  const report::html::Subject subject = SubjectOf(context, call);
  const auto write = [&](const auto& answer, const auto&... for_page) {
    return medium == Medium::kTable
               ? report::Table(answer)
               : report::html::Page(subject, answer, for_page...);
  };

  if (result.has_compute_ball_mass()) return write(result.compute_ball_mass());
  if (result.has_compute_re_kl_bounds())
    return write(result.compute_re_kl_bounds());
  if (result.has_compute_bayes_factors())
    return write(result.compute_bayes_factors());
  if (result.has_audit_coordinates()) {
    if (medium == Medium::kTable)
      return report::Table(result.audit_coordinates(), subject.target);
    const bool ranked = !call.audit_coordinates().every_coordinate();
    return write(result.audit_coordinates(), ranked);
  }
  if (result.has_analyze_model()) {
    const v1::AnalyzeModelRequest& request = call.analyze_model();
    return write(
        report::Fit(request, result.analyze_model(), DescriptionOf(context)),
        request.model());
  }
  if (result.has_estimate_mass_index()) {
    const v1::EstimateMassIndexRequest& request = call.estimate_mass_index();
    const v1::EstimateMassIndexResponse& index = result.estimate_mass_index();
    if (request.has_loss()) return write(report::Coefficient(request, index));
    if (request.has_curve()) return write(index, request.curve());
    v1::Result plotted;
    if (!ReadNext(input, plotted)) plotted.Clear();
    return write(index, plotted.compute_ball_mass());
  }
  if (result.has_compute_coordinate_masses() && medium == Medium::kTable)
    return EachTable(call.compute_coordinate_masses(), result, input);
  return absl::InvalidArgumentError("this kind of answer has no such report");
}

}  // namespace localmass::render
