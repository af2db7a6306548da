#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "client/report/layout.h"
#include "client/report/mass_error.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

std::string Meaning(const v1::ComputeBallMassResponse& response) {
  const auto& masses = response.masses();
  if (masses.empty()) return "no ball was measured";
  const v1::BallMass& smallest = *std::min_element(
      masses.begin(), masses.end(),
      [](const auto& a, const auto& b) { return a.radius() < b.radius(); });
  const std::string ball = "the ball of radius " + Rounded(smallest.radius());
  if (std::isinf(smallest.log_mass_upper()))
    return ball + " holds no mass at all";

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

std::string Table(const v1::ComputeBallMassResponse& response) {
  std::vector<Row> rows = {{"radius", "mass", "log mass", "+/-", "slope"}};
  for (const v1::BallMass& mass : response.masses()) {
    rows.push_back({Rounded(mass.radius()), MassText(mass.log_mass()),
                    Rounded(mass.log_mass(), 8), Rounded(LogMassError(mass), 1),
                    mass.has_slope() ? Rounded(mass.slope()) : ""});
  }
  return absl::StrCat(Aligned(rows), "\nMethod: ", response.method(), "\n",
                      WarningLines(response.warnings()),
                      Sentence(Meaning(response)));
}

std::string Csv(const v1::ComputeBallMassResponse& response) {
  std::vector<Row> rows = {{"radius", "mass", "log_mass", "log_mass_lower",
                            "log_mass_upper", "slope"}};
  for (const v1::BallMass& mass : response.masses()) {
    rows.push_back({Exact(mass.radius()), Exact(mass.mass()),
                    Exact(mass.log_mass()), Exact(mass.log_mass_lower()),
                    Exact(mass.log_mass_upper()),
                    mass.has_slope() ? Exact(mass.slope()) : ""});
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
