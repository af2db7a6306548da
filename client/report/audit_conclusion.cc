// What an audit's verdict means, in sentences.

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/audit_words.h"
#include "client/report/ball_text.h"
#include "client/report/model_finding.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using AuditResponse = v1::AuditCoordinatesResponse;

v1::VariableSummary Sum(const AuditResponse& response) {
  v1::VariableSummary all;
  for (const v1::VariableSummary& variable : response.variables()) {
    all.set_kept(all.kept() + variable.kept());
    all.set_lost(all.lost() + variable.lost());
    all.set_gained(all.gained() + variable.gained());
    all.set_inconclusive(all.inconclusive() + variable.inconclusive());
  }
  return all;
}

// With `joint`, the audit's own verdict may be the dependence's.
v1::Verdict MarginalVerdict(const v1::VariableSummary& all) {
  if (all.lost() > 0) return v1::VERDICT_LOST;
  if (all.gained() > 0) return v1::VERDICT_GAINED;
  return all.inconclusive() > 0 ? v1::VERDICT_INCONCLUSIVE : v1::VERDICT_KEPT;
}

// Upwards, so that it claims no more than is shown.
std::string Percent(double share) {
  const double unit = std::pow(10, std::floor(std::log10(100 * share)) - 1);
  return Rounded(unit * std::ceil(100 * share / unit - 1e-9), 3) + "%";
}

std::string Reach(const AuditResponse& response) {
  if (!response.has_kept_down_to()) return "";
  return absl::StrCat(" This holds for regions with at least ",
                      Percent(response.kept_down_to()),
                      " of the mass (averaged over the two measures)",
                      HasDraws(response)
                          ? ". No smaller region was seen to differ."
                          : absl::StrCat(", for every atom, and wherever ",
                                         Rounded(response.resolution()),
                                         " or more could be missing."));
}

std::string Tally(const AuditResponse& response,
                  const v1::VariableSummary& all) {
  const std::string of_all =
      absl::StrCat(" of ", Coordinates(all),
                   Coordinates(all) == 1 ? " parameter" : " parameters");
  switch (MarginalVerdict(all)) {
    case v1::VERDICT_KEPT:
      return absl::StrCat(
          "The approximation kept the target's mass, within the tolerated "
          "factor, at ",
          all.kept(), of_all, ".", Reach(response));
    case v1::VERDICT_LOST:
      return absl::StrCat(
          "The approximation lost mass at ", all.lost(), of_all,
          all.gained() > 0 ? absl::StrCat(", and gained it at ", all.gained())
                           : "",
          ".");
    case v1::VERDICT_GAINED:
      return absl::StrCat("The approximation gained mass at ", all.gained(),
                          of_all, ".");
    default:
      return absl::StrCat("It can neither show nor rule out a loss or gain at ",
                          all.inconclusive(), of_all, ".",
                          response.differing() > 0
                              ? absl::StrCat(" The masses differ at ",
                                             response.differing(), " of them.")
                          : HasDraws(response)
                              ? " The draws show no clear difference."
                              : "");
  }
}

std::string Evidence(const std::string& side, const v1::BallMass& mass) {
  std::string text = absl::StrCat(side, " has mass ", MassCell(mass));
  if (mass.has_effective_draws()) {
    absl::StrAppend(&text, " (from ", EffectiveDrawsCell(mass),
                    " effective draws)");
  }
  return text;
}

std::string OfMarginals(const AuditResponse& response, Target target) {
  const v1::VariableSummary all = Sum(response);
  const v1::Verdict verdict = MarginalVerdict(all);
  std::string text = Tally(response, all);
  const auto finding =
      absl::c_find_if(response.findings(), [&](const v1::Finding& listed) {
        return listed.verdict() == verdict &&
               (verdict != v1::VERDICT_INCONCLUSIVE ||
                listed.differs() == (response.differing() > 0));
      });
  if (verdict == v1::VERDICT_KEPT || finding == response.findings().end())
    return text;
  if (target == Target::kModel) {
    absl::StrAppend(&text, " ", ModelFinding(response, *finding));
  } else {
    absl::StrAppend(
        &text, " For ", Name(*finding),
        finding->diagnosis().empty() ? "" : " (" + finding->diagnosis() + ")",
        " in ", RegionText(*finding), ", ",
        Evidence("the target", finding->ball().target()), " and ",
        Evidence("the approximation", finding->ball().approximation()), ".");
  }
  if (verdict == v1::VERDICT_INCONCLUSIVE && finding->has_draws_needed()) {
    absl::StrAppend(
        &text, " About ", finding->draws_needed(),
        target == Target::kModel ? " draws" : " draws of each measure",
        " would settle that");
    if (response.draws_needed() > finding->draws_needed())
      absl::StrAppend(&text, ", and ", response.draws_needed(),
                      " would settle every parameter");
    text += ".";
  }
  return text;
}

std::string OfDependence(const v1::Dependence& dependence) {
  if (!dependence.findings().empty() && IsChanged(dependence.findings(0))) {
    const v1::JointFinding& finding = dependence.findings(0);
    return absl::StrCat(
        " The dependence between ", Names(finding), " differs (",
        finding.diagnosis(), ")",
        dependence.counted()
            ? "."
            : ". That counts in the verdict only in a joint audit (--joint).");
  }
  if (!dependence.counted()) return "";
  if (dependence.verdict() == v1::VERDICT_KEPT)
    return " The dependence is kept in the regions that were tested.";
  return dependence.verdict() == v1::VERDICT_UNSPECIFIED
             ? " The dependence was not examined."
             : " The draws are too few, or too rounded, to judge the "
               "dependence.";
}

}  // namespace

std::string Conclusion(const AuditResponse& response, Target target) {
  // Masses under such weights are no evidence of anything.
  if (HasHeavyWeights(response)) {
    return "The audit is inconclusive: the approximation is too far from its "
           "target for importance weights to correct it.";
  }
  std::string opening;
  if (response.verdict() == v1::VERDICT_INCONCLUSIVE) {
    opening = "The audit is inconclusive. ";
  } else if (response.verdict() != MarginalVerdict(Sum(response))) {
    opening =
        absl::StrCat("The approximation ", VerdictWord(response.verdict()),
                     " mass in a joint region. Taking one parameter at a "
                     "time: ");
  }
  return absl::StrCat(opening, OfMarginals(response, target),
                      OfDependence(response.dependence()));
}

}  // namespace localmass::report
