#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/ball_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

template <typename Response>
std::string UnderTheRows(const Response& response, auto... for_conclusion) {
  std::string text = "\n";
  for (const std::string& note : Notes(response))
    absl::StrAppend(&text, Printable(note), "\n");
  return absl::StrCat(text, WarningLines(response.warnings()),
                      Printable(Conclusion(response, for_conclusion...)), "\n");
}

std::string NamesAndValues(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows)
    absl::StrAppendFormat(&text, "%-19s%s\n", row[0], Printable(row[1]));
  return text;
}

// A network is read layer by layer; so is anything that the findings leave out.
bool NeedsSummary(const v1::AuditCoordinatesResponse& response) {
  int64_t coordinates = 0;
  for (const v1::VariableSummary& variable : response.variables())
    coordinates += Coordinates(variable);
  if (coordinates > response.findings_size()) return true;
  return coordinates > response.variables_size() &&
         response.variables_size() > 1 &&
         !IsFromDraws(response.findings(0).ball());
}

}  // namespace

std::string Table(const v1::ComputeBallMassResponse& response) {
  return Aligned(Rows(response)) + UnderTheRows(response);
}

std::string Table(const v1::EstimateMassIndexResponse& response) {
  return NamesAndValues(Rows(response)) + UnderTheRows(response);
}

std::string Table(const Coefficient& coefficient) {
  constexpr int kShownLevels = 8;
  const std::vector<Row> levels =
      LevelRows(coefficient.response.tempering(), kShownLevels);
  return absl::StrCat(NamesAndValues({{"at", coefficient.point}}),
                      NamesAndValues(Rows(coefficient)),
                      levels.size() > 1 ? "\n" + Aligned(levels) : "",
                      UnderTheRows(coefficient));
}

std::string Table(const v1::ComputeReKlBoundsResponse& response) {
  return Aligned(Rows(response)) + UnderTheRows(response);
}

std::string Table(const v1::AuditCoordinatesResponse& response, Target target) {
  const std::vector<Row> joint = JointRows(response);
  return absl::StrCat(
      NeedsSummary(response) ? Aligned(VariableRows(response)) + "\n" : "",
      Aligned(Rows(response)), joint.size() > 1 ? "\n" + Aligned(joint) : "",
      UnderTheRows(response, target));
}

std::string Table(const v1::ComputeBayesFactorsResponse& response) {
  return Aligned(Rows(response)) + UnderTheRows(response);
}

std::string Table(const Fit& fit) {
  std::string text = DescriptionLines(fit);
  for (const Section& section : Sections(fit))
    absl::StrAppend(&text, text.empty() ? "" : "\n", Aligned(section.rows));
  return text + UnderTheRows(fit);
}

}  // namespace localmass::report
