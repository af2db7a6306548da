#include "client/report/audit_words.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"

namespace localmass::report {
namespace {

std::string NameOr(const std::string& name, int64_t coordinate) {
  return name.empty() ? absl::StrCat("[", coordinate, "]") : name;
}

}  // namespace

bool HasDraws(const v1::AuditCoordinatesResponse& response) {
  return response.has_target_rows() || response.has_approximation_rows() ||
         (!response.findings().empty() &&
          IsFromDraws(response.findings(0).ball()));
}

bool HasHeavyWeights(const v1::AuditCoordinatesResponse& response) {
  return response.has_pareto_k_threshold() &&
         response.pareto_k() > response.pareto_k_threshold();
}

std::string Name(const v1::Finding& finding) {
  if (!finding.label().empty()) return finding.label();
  return NameOr(finding.name(), finding.coordinate());
}

std::string Name(const v1::JointFinding& finding, int index) {
  if (index >= std::min(finding.names_size(), finding.coordinates_size()))
    return "";
  if (index < finding.labels_size() && !finding.labels(index).empty())
    return finding.labels(index);
  return NameOr(finding.names(index), finding.coordinates(index));
}

std::string Names(const v1::JointFinding& finding) {
  std::string names;
  for (int i = 0; i < finding.names_size(); ++i)
    absl::StrAppend(&names, i == 0 ? "" : ", ", Name(finding, i));
  return names;
}

std::string VerdictWord(v1::Verdict verdict, bool differs) {
  return differs ? "differs" : EnumWord(v1::Verdict_Name(verdict));
}

bool IsChanged(const v1::JointFinding& finding) {
  return finding.differs() || finding.verdict() == v1::VERDICT_LOST ||
         finding.verdict() == v1::VERDICT_GAINED;
}

Ends RegionOf(const v1::Finding& finding) {
  if (finding.has_lower()) return {finding.lower(), finding.upper()};
  const double radius = finding.ball().radius();
  return {finding.center() - radius, finding.center() + radius};
}

Ends ShownRegionOf(const v1::Finding& finding) {
  constexpr double kHair = 1e-6;
  Ends ends = RegionOf(finding);
  if (ends.lower < 0 && -ends.lower < kHair * ends.upper) ends.lower = 0;
  if (ends.upper > 0 && ends.upper < kHair * -ends.lower) ends.upper = 0;
  return ends;
}

std::string RegionText(const v1::Finding& finding) {
  const double center = finding.center();
  const double radius = finding.ball().radius();
  if (radius < 0.01 * std::abs(center)) {
    const double digits = std::log10(std::abs(center) / radius) + 3;
    return absl::StrCat(
        Rounded(center,
                digits > 17 ? 6 : std::max(static_cast<int>(digits), 6)),
        " +/- ", Rounded(radius, 3));
  }
  const Ends ends = ShownRegionOf(finding);
  return absl::StrCat("(", Rounded(ends.lower, 4), ", ", Rounded(ends.upper, 4),
                      ")");
}

}  // namespace localmass::report
