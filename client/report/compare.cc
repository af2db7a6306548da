#include "absl/strings/str_cat.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using BoundsResponse = v1::ComputeReKlBoundsResponse;

bool HasDraws(const BoundsResponse& response) {
  return !response.balls().empty() && IsFromDraws(response.balls(0));
}

std::string Limits(const BoundsResponse& response) {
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
                        : absl::StrCat("As the radius shrinks", limits, ".");
}

// Where there is none, the server's conclusion says why.
std::string DensityRatio(const BoundsResponse& response) {
  if (!response.has_log_density_ratio()) return "";
  const v1::Estimate& ratio = response.log_density_ratio();
  return absl::StrCat("The density ratio q/p at the center is ",
                      FromLog(ratio.value(), 3), " ",
                      IntervalFromLogs(ratio.lower(), ratio.upper()),
                      ". If p is a prior and q its posterior, use bayes-factor "
                      "for the Savage-Dickey test of that point.");
}

}  // namespace

std::vector<Row> Rows(const BoundsResponse& response) {
  const bool draws = HasDraws(response);
  std::vector<Row> rows = {Joined({"radius"}, ComparisonHeader(draws))};
  for (const v1::ReKlAtRadius& ball : response.balls()) {
    rows.push_back(
        Joined({Rounded(ball.radius())}, ComparisonCells(ball, draws)));
  }
  return rows;
}

std::vector<std::string> Notes(const BoundsResponse& response) {
  const bool draws = HasDraws(response);
  std::vector<std::string> notes = ComparisonLegend(draws);
  notes.push_back("Method: " + response.method());
  const std::string limits = draws ? DensityRatio(response) : Limits(response);
  if (!limits.empty()) notes.push_back(limits);
  const auto& steps = response.derivation();
  if (!steps.empty()) notes.insert(notes.end(), steps.begin(), steps.end() - 1);
  return notes;
}

// The server puts its conclusion last.
std::string Conclusion(const BoundsResponse& response) {
  const auto& steps = response.derivation();
  return steps.empty() ? "" : Sentence(*steps.rbegin());
}

std::string Csv(const BoundsResponse& response) {
  std::vector<Row> rows = {Joined(ComparisonCsvHeader(), {kUndetermined})};
  for (const v1::ReKlAtRadius& ball : response.balls()) {
    rows.push_back(Joined(ComparisonCsvCells(ball),
                          {IsUndetermined(ball) ? "true" : "false"}));
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
