#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using Response = v1::AuditCoordinatesResponse;

constexpr double kMostParetoK = 0.7;  // As in audit.proto.

bool HasDraws(const Response& response) {
  return !response.findings().empty() &&
         IsFromDraws(response.findings(0).ball());
}

std::string Name(const v1::Finding& finding) {
  return finding.name().empty() ? absl::StrCat("[", finding.coordinate(), "]")
                                : finding.name();
}

std::string VerdictWord(v1::Verdict verdict) {
  return EnumWord(v1::Verdict_Name(verdict));
}

std::string OrderWord(v1::ScaleOrder order) {
  return EnumWord(
      std::string(absl::StripPrefix(v1::ScaleOrder_Name(order), "SCALE_")));
}

// By its ends, unless they would print alike.
std::string BallText(const v1::Finding& finding) {
  const double center = finding.center();
  const double radius = finding.ball().radius();
  if (radius < 0.01 * std::abs(center))
    return absl::StrCat(Rounded(center, 6), " +/- ", Rounded(radius, 3));
  return absl::StrCat("(", Rounded(center - radius, 4), ", ",
                      Rounded(center + radius, 4), ")");
}

std::string LeftOver(
    const std::string& side,
    const google::protobuf::RepeatedPtrField<std::string>& names) {
  return absl::StrCat("Only in the ", side,
                      ", and so not compared: ", absl::StrJoin(names, ", "));
}

std::string Tally(const Response& response) {
  v1::VariableSummary all;
  for (const v1::VariableSummary& variable : response.variables()) {
    all.set_kept(all.kept() + variable.kept());
    all.set_lost(all.lost() + variable.lost());
    all.set_gained(all.gained() + variable.gained());
    all.set_inconclusive(all.inconclusive() + variable.inconclusive());
  }
  const std::string of_all =
      absl::StrCat(" of ", Coordinates(all),
                   Coordinates(all) == 1 ? " parameter" : " parameters");
  switch (response.verdict()) {
    case v1::VERDICT_KEPT:
      return absl::StrCat(
          "The approximation kept the target's mass, within the tolerated "
          "factor, at ",
          all.kept(), of_all, ".");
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
      return absl::StrCat(
          "The audit is inconclusive: a loss or gain is neither shown nor "
          "ruled out at ",
          all.inconclusive(), of_all, ".");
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

}  // namespace

int64_t Coordinates(const v1::VariableSummary& variable) {
  return variable.kept() + variable.lost() + variable.gained() +
         variable.inconclusive();
}

std::vector<Row> Rows(const Response& response) {
  const bool draws = HasDraws(response);
  std::vector<Row> rows = {
      Joined({"parameter", "verdict", "ball"}, ComparisonHeader(draws))};
  for (const v1::Finding& finding : response.findings()) {
    rows.push_back(Joined(
        {Name(finding), VerdictWord(finding.verdict()), BallText(finding)},
        ComparisonCells(finding.ball(), draws)));
  }
  return rows;
}

std::vector<Row> VariableRows(const Response& response) {
  std::vector<Row> rows = {{"variable", "size", "kept", "lost", "gained",
                            "inconclusive", "mean p", "mean q"}};
  // The findings have the bound that a mean of 0 lacks.
  const auto mean = [draws = HasDraws(response)](double mass) {
    return draws && mass == 0 ? "none seen" : Rounded(mass, draws ? 3 : 5);
  };
  for (const v1::VariableSummary& variable : response.variables()) {
    rows.push_back(
        {variable.name().empty() ? "all" : variable.name(),
         absl::StrCat(Coordinates(variable)), absl::StrCat(variable.kept()),
         absl::StrCat(variable.lost()), absl::StrCat(variable.gained()),
         absl::StrCat(variable.inconclusive()),
         mean(variable.target_mean_mass()),
         mean(variable.approximation_mean_mass())});
  }
  return rows;
}

std::vector<std::string> Notes(const Response& response) {
  std::vector<std::string> notes = ComparisonLegend(HasDraws(response));
  notes.push_back("Method: " + response.method());
  if (!response.target_only().empty())
    notes.push_back(LeftOver("target", response.target_only()));
  if (!response.approximation_only().empty())
    notes.push_back(LeftOver("approximation", response.approximation_only()));
  if (response.has_pareto_k()) {
    notes.push_back(absl::StrCat("The importance weights have Pareto k = ",
                                 Rounded(response.pareto_k(), 3), "; above ",
                                 kMostParetoK, " they cannot be trusted."));
  }
  return notes;
}

std::string Conclusion(const Response& response) {
  // Masses under such weights are no evidence of anything.
  if (response.pareto_k() > kMostParetoK) {
    return "The audit is inconclusive: the approximation is too far from its "
           "target for importance weights to correct it.";
  }
  const auto finding =
      absl::c_find_if(response.findings(), [&](const v1::Finding& listed) {
        return listed.verdict() == response.verdict();
      });
  if (response.verdict() == v1::VERDICT_KEPT ||
      finding == response.findings().end()) {
    return Tally(response);
  }
  return absl::StrCat(
      Tally(response), " For ", Name(*finding), " in ", BallText(*finding),
      ", ", Evidence("the target", finding->ball().target()), " and ",
      Evidence("the approximation", finding->ball().approximation()), ".");
}

std::string Csv(const Response& response) {
  std::vector<Row> rows = {
      Joined({"coordinate", "name", "verdict", "order", "center"},
             ComparisonCsvHeader())};
  for (const v1::Finding& finding : response.findings()) {
    rows.push_back(
        Joined({absl::StrCat(finding.coordinate()), CsvText(finding.name()),
                VerdictWord(finding.verdict()), OrderWord(finding.order()),
                Exact(finding.center())},
               ComparisonCsvCells(finding.ball())));
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
