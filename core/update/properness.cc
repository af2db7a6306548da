#include "core/update/properness.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/index/term_scale.h"
#include "core/sampling/term.h"

namespace localmass::core {
namespace {

// The nu for which the mass beyond t falls like t^-nu; infinite where it
// follows no power.
double TailIndex(const LineMeasure& line, Side side) {
  const auto at = [&](double t) { return line.LogDensity({{Sign(side) * t}}); };
  const double fall = at(1e100) - at(1e140);
  const bool steady =
      fall > 0 && std::abs(at(1e60) - at(1e100) - fall) < 1e-9 * fall;
  return steady ? fall / std::log(1e40) - 1 : kInfinity;
}

// Far out, power-log factors are powers, and half-spaces leave or cut a tail.
absl::Status CheckTails(const Term& term, const Likelihood& likelihood) {
  if (!likelihood.regressions.empty() || !likelihood.formulas.empty() ||
      !term.weighings.empty()) {
    return absl::OkStatus();
  }
  double power = 0;
  for (const auto& factor : likelihood.power_logs) power += factor.power;
  for (size_t j = 0; j < term.coordinates.size(); ++j) {
    const LineMeasure* line = term.coordinates[j].line.get();
    for (const Side side : {Side::kBelow, Side::kAbove}) {
      const bool open =
          std::ranges::all_of(likelihood.walls, [&](const Wall& wall) {
            return !wall.inequality &&
                   Sign(side) * wall.half_space.normal[j] > 0;
          });
      if (line == nullptr || !open || power <= 0) continue;
      const double index = TailIndex(*line, side);
      if (power < index - 1e-9) continue;
      return Improper(absl::StrCat(
          "the likelihood grows like t^", power,
          ", and the prior's mass beyond t falls only like t^-", index));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckProperness(const Update& update, Work& work) {
  const Likelihood& likelihood = *update.likelihood;
  if (likelihood.power_logs.empty()) return absl::OkStatus();
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Term> terms,
                             TermsOf(update.prior, work));
  for (Term& term : terms) {
    LOCALMASS_RETURN_IF_ERROR(CheckTails(term, likelihood));
    term.weighings.push_back({0, update.likelihood});
    for (const auto& factor : likelihood.power_logs) {
      LOCALMASS_RETURN_IF_ERROR(
          ScaleOfTerm(term, Broadcast(factor.center), work).status());
    }
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
