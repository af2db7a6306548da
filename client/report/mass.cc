#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using MassResponse = v1::ComputeBallMassResponse;

bool HasDraws(const MassResponse& response) {
  return !response.masses().empty() && IsFromDraws(response.masses(0));
}

std::string Interval(const v1::BallMass& mass) {
  return IntervalFromLogs(mass.log_mass_lower(), mass.log_mass_upper());
}

std::string Meaning(const MassResponse& response) {
  const auto& masses = response.masses();
  if (masses.empty()) return "no ball was measured";
  const v1::BallMass& smallest = *std::min_element(
      masses.begin(), masses.end(),
      [](const auto& a, const auto& b) { return a.radius() < b.radius(); });
  const std::string ball = "the ball of radius " + Rounded(smallest.radius());
  if (std::isinf(smallest.log_mass_upper()))
    return ball + " holds no mass at all";
  // Slopes between the innermost draws are mostly noise.
  if (IsFromDraws(smallest)) {
    return absl::StrCat(ball, " holds ", smallest.draws_inside(),
                        " of the draws, so its probability is ",
                        std::isinf(smallest.log_mass()) ? "" : "about ",
                        MassCell(smallest), " (95% interval ",
                        Interval(smallest), ")");
  }

  std::string trend;
  double nearest = std::numeric_limits<double>::infinity();
  for (int i = 1; i < masses.size(); ++i) {
    const auto [inner, outer] =
        std::minmax({masses[i - 1].radius(), masses[i].radius()});
    if (!masses[i].has_slope() || outer >= nearest) continue;
    nearest = outer;
    trend = absl::StrCat("; between radii ", Rounded(inner), " and ",
                         Rounded(outer), ", mass scales like radius^",
                         Rounded(masses[i].slope(), 4));
  }
  return absl::StrCat(ball, " has probability ", MassText(smallest.log_mass()),
                      trend);
}

}  // namespace

std::vector<Row> Rows(const MassResponse& response) {
  const bool draws = HasDraws(response);
  std::vector<Row> rows = {
      draws ? Row{"radius", "mass", "95% interval", "draws", "ESS", "slope"}
            : Row{"radius", "mass", "log mass", "+/-", "slope"}};
  for (const v1::BallMass& mass : response.masses()) {
    Row row = Joined(
        {Rounded(mass.radius()), MassCell(mass)},
        draws
            ? Row{Interval(mass), absl::StrCat(mass.draws_inside()),
                  EffectiveDrawsCell(mass)}
            : Row{Rounded(mass.log_mass(), 8), Rounded(LogMassError(mass), 1)});
    row.push_back(mass.has_slope() ? Rounded(mass.slope(), draws ? 3 : 5) : "");
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<std::string> Notes(const MassResponse& response) {
  std::vector<std::string> notes;
  if (HasDraws(response)) notes.emplace_back(kEffectiveDrawsLegend);
  notes.push_back("Method: " + response.method());
  return notes;
}

std::string Conclusion(const MassResponse& response) {
  return Sentence(Meaning(response));
}

std::string Csv(const MassResponse& response) {
  std::vector<Row> rows = {{"radius", "mass", "log_mass", "log_mass_lower",
                            "log_mass_upper", "slope", "draws_inside",
                            "effective_draws"}};
  for (const v1::BallMass& mass : response.masses()) {
    rows.push_back(
        {Exact(mass.radius()), Exact(mass.mass()), Exact(mass.log_mass()),
         Exact(mass.log_mass_lower()), Exact(mass.log_mass_upper()),
         ExactIf(mass.has_slope(), mass.slope()),
         IsFromDraws(mass) ? absl::StrCat(mass.draws_inside()) : "",
         ExactIf(mass.has_effective_draws(), mass.effective_draws())});
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
