#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/report/layout.h"
#include "client/report/mass_error.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

std::string Normalized(const v1::DirectedReKl& direction) {
  return direction.has_log_normalized() ? FromLog(direction.log_normalized())
                                        : "";
}

std::string SharpInterval(const v1::DirectedReKl& direction) {
  if (!direction.has_ratio_lower()) return "";
  return absl::StrCat("[", Rounded(direction.ratio_lower(), 4), ", ",
                      Rounded(direction.ratio_upper(), 4), "]");
}

double WorstError(const v1::ReKlAtRadius& ball) {
  return std::max({LogMassError(ball.target()),
                   LogMassError(ball.approximation()),
                   ball.approximation_to_target().relative_error(),
                   ball.target_to_approximation().relative_error()});
}

std::string Limits(const v1::ComputeReKlBoundsResponse& response) {
  std::string limits;
  if (response.has_log_density_ratio()) {
    absl::StrAppend(&limits, ", q/p -> ",
                    FromLog(response.log_density_ratio().value()));
  }
  if (response.has_approximation_to_target_limit()) {
    absl::StrAppend(&limits, ", N(q||p) -> ",
                    Rounded(response.approximation_to_target_limit()));
  }
  if (response.has_target_to_approximation_limit()) {
    absl::StrAppend(&limits, ", N(p||q) -> ",
                    Rounded(response.target_to_approximation_limit()));
  }
  return limits.empty() ? ""
                        : absl::StrCat("As the radius shrinks", limits, ".\n");
}

}  // namespace

std::string Table(const v1::ComputeReKlBoundsResponse& response) {
  std::vector<Row> rows = {{"radius", "p", "q", "q/p", "bound on q/p",
                            "N(q||p)", "N(p||q)", "error"}};
  for (const v1::ReKlAtRadius& ball : response.balls()) {
    rows.push_back({Rounded(ball.radius()), MassText(ball.target().log_mass()),
                    MassText(ball.approximation().log_mass()),
                    ball.has_log_mass_ratio()
                        ? FromLog(ball.log_mass_ratio().value())
                        : "",
                    SharpInterval(ball.approximation_to_target()),
                    Normalized(ball.approximation_to_target()),
                    Normalized(ball.target_to_approximation()),
                    Rounded(WorstError(ball), 1)});
  }
  std::string text =
      absl::StrCat(Aligned(rows),
                   "\np is the target's mass, q the approximation's, and N the "
                   "normalised RE-KL.\nMethod: ",
                   response.method(), "\n", Limits(response));
  const auto& steps = response.derivation();
  for (int i = 0; i + 1 < steps.size(); ++i)
    absl::StrAppend(&text, "- ", steps[i], "\n");
  text += WarningLines(response.warnings());
  // The server puts its conclusion last.
  if (!steps.empty()) text += Sentence(*steps.rbegin());
  return text;
}

std::string Csv(const v1::ComputeReKlBoundsResponse& response) {
  std::vector<Row> rows = {
      {"radius", "log_p", "log_q", "log_ratio", "ratio_lower", "ratio_upper",
       "log_divergence_qp", "log_normalized_qp", "relative_error_qp",
       "log_divergence_pq", "log_normalized_pq", "relative_error_pq"}};
  const auto optional = [](bool present, double value) {
    return present ? Exact(value) : "";
  };
  for (const v1::ReKlAtRadius& ball : response.balls()) {
    const v1::DirectedReKl& forward = ball.approximation_to_target();
    Row& row = rows.emplace_back(
        Row{Exact(ball.radius()), Exact(ball.target().log_mass()),
            Exact(ball.approximation().log_mass()),
            optional(ball.has_log_mass_ratio(), ball.log_mass_ratio().value()),
            optional(forward.has_ratio_lower(), forward.ratio_lower()),
            optional(forward.has_ratio_upper(), forward.ratio_upper())});
    for (const auto* direction : {&forward, &ball.target_to_approximation()}) {
      row.push_back(Exact(direction->log_divergence()));
      row.push_back(optional(direction->has_log_normalized(),
                             direction->log_normalized()));
      row.push_back(Exact(direction->relative_error()));
    }
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
