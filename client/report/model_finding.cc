#include "client/report/model_finding.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/audit_words.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"

namespace localmass::report {
namespace {

// To the place of the error's first digit, and at most four decimals.
std::string MassWithError(const v1::BallMass& mass) {
  constexpr int kMostDecimals = 4;
  const double value = std::exp(mass.log_mass());
  const double error = std::max(std::exp(mass.log_mass_upper()) - value,
                                value - std::exp(mass.log_mass_lower()));
  if (value == 0 || error == 0) return MassCell(mass);
  if (value < 1e-3)
    return absl::StrCat(Rounded(value, 2), " ± ", Rounded(error, 1));
  const int decimals = std::clamp(
      -static_cast<int>(std::floor(std::log10(error))), 1, kMostDecimals);
  return absl::StrFormat("%.*f ± %.*f", decimals, value, decimals,
                         std::max(error, std::pow(10, -decimals)));
}

std::string Whereabouts(const v1::Finding& finding) {
  if (finding.ball().radius() < 0.01 * std::abs(finding.center()))
    return "in " + RegionText(finding);
  const Ends ends = ShownRegionOf(finding);
  return absl::StrCat("between ", Rounded(ends.lower, 3), " and ",
                      Rounded(ends.upper, 3));
}

std::string WhatTheRunHas(const v1::AuditCoordinatesResponse& response,
                          const v1::BallMass& mass) {
  if (!IsFromDraws(mass) || !response.has_approximation_rows())
    return "the approximation has " + MassCell(mass);
  const std::string draws = absl::StrCat(
      mass.draws_inside() == 0 ? "none" : Count(mass.draws_inside()),
      " of its ", Count(response.approximation_rows().rows()), " draws");
  // Under weights, the count alone would mislead.
  const double share =
      static_cast<double>(mass.draws_inside()) /
      static_cast<double>(response.approximation_rows().rows());
  if (std::abs(mass.mass() - share) <= 0.01 * share)
    return "the run has " + draws;
  return absl::StrCat("the run has ", draws, ", which weigh ", MassCell(mass),
                      ",");
}

}  // namespace

std::string ModelFinding(const v1::AuditCoordinatesResponse& response,
                         const v1::Finding& finding) {
  const v1::BallMass& model = finding.ball().target();
  if (model.undetermined()) {
    return absl::StrCat(Name(finding), ": ", kUndetermined,
                        ". The model's mass could not be found, as the warning "
                        "explains.");
  }
  return absl::StrCat(
      Name(finding), ": ", VerdictWord(finding.verdict(), finding.differs()),
      ". The model puts ", MassWithError(model), " ", Whereabouts(finding),
      ", and ", WhatTheRunHas(response, finding.ball().approximation()),
      " there.");
}

}  // namespace localmass::report
