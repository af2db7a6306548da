#include <google/protobuf/descriptor.h>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::Message;

// Every single number in a message, named by its path in the schema.
void AddNumbers(const std::string& prefix, const Message& message,
                std::vector<Row>& rows) {
  const auto& reflection = *message.GetReflection();
  const auto& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (field->is_repeated() ||
        (field->has_presence() && !reflection.HasField(message, field)) ||
        field->message_type() == v1::Matrix::descriptor()) {
      continue;
    }
    const std::string name = absl::StrCat(prefix, field->name());
    const auto add = [&](const std::string& value) {
      rows.push_back({name, "", value, "", ""});
    };
    if (field->message_type() == v1::Estimate::descriptor()) {
      const auto& estimate = static_cast<const v1::Estimate&>(
          reflection.GetMessage(message, field));
      rows.push_back({name, "", Exact(estimate.value()),
                      Exact(estimate.lower()), Exact(estimate.upper())});
    } else if (field->message_type() != nullptr) {
      AddNumbers(name + ".", reflection.GetMessage(message, field), rows);
    } else if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      add(Exact(reflection.GetDouble(message, field)));
    } else if (field->type() == FieldDescriptor::TYPE_INT64) {
      add(absl::StrCat(reflection.GetInt64(message, field)));
    } else if (field->type() == FieldDescriptor::TYPE_BOOL) {
      add(reflection.GetBool(message, field) ? "1" : "0");
    }
  }
}

}  // namespace

std::string Csv(const Fit& fit) {
  std::vector<Row> rows = {
      {"quantity", "parameter", "value", "lower", "upper"}};
  const auto add = [&](const char* quantity, absl::Span<const double> values,
                       absl::Span<const double> errors = {}) {
    if (values.size() != fit.parameters.size()) return;
    for (size_t i = 0; i < values.size(); ++i) {
      rows.push_back(Joined(
          {quantity, CsvText(fit.parameters[i]), Exact(values[i])},
          i < errors.size()
              ? Row{Exact(values[i] - errors[i]), Exact(values[i] + errors[i])}
              : Row(2)));
    }
  };
  const v1::AnalyzeModelResponse& response = fit.response;
  add("maximum_likelihood", response.maximum_likelihood());
  add("maximum_a_posteriori", response.maximum_a_posteriori());
  add("posterior_mean", response.posterior_mean(),
      response.posterior_mean_error());
  add("posterior_standard_deviation", response.posterior_standard_deviation());
  add("laplace_standard_deviation", fit.laplace_deviation);
  add("standard_error", fit.standard_error);
  add("sandwich_error", fit.sandwich_error);
  AddNumbers("", response, rows);
  if (response.has_tempered()) {
    rows.push_back({"half_dimension", "",
                    Exact(static_cast<double>(fit.parameters.size()) / 2), "",
                    ""});
  }
  if (response.marginals_size() == std::ssize(fit.parameters)) {
    using v1::MarginalSummary;
    const auto add_marginals = [&](const char* quantity, auto get) {
      for (int i = 0; i < response.marginals_size(); ++i) {
        const v1::Estimate& it = (response.marginals(i).*get)();
        rows.push_back({quantity, CsvText(fit.parameters[i]), Exact(it.value()),
                        Exact(it.lower()), Exact(it.upper())});
      }
    };
    add_marginals("marginals.lower", &MarginalSummary::lower);
    add_marginals("marginals.median", &MarginalSummary::median);
    add_marginals("marginals.upper", &MarginalSummary::upper);
    add_marginals("marginals.probability_positive",
                  &MarginalSummary::probability_positive);
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
