// An audit's rows, notes and CSV.

#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/report/audit_words.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using AuditResponse = v1::AuditCoordinatesResponse;

// Findings beyond these keep their notes on the Mass Index to the JSON.
constexpr int kMostIndexNotes = 3;

std::string OrderWord(v1::ScaleOrder order) {
  return EnumWord(
      std::string(absl::StripPrefix(v1::ScaleOrder_Name(order), "SCALE_")));
}

std::string LeftOver(
    const std::string& side,
    const google::protobuf::RepeatedPtrField<std::string>& names) {
  return absl::StrCat("Only in the ", side,
                      ", and so not compared: ", absl::StrJoin(names, ", "));
}

std::string EstimateText(const v1::Estimate& logs) {
  return EstimateFromLogs(logs.value(), logs.lower(), logs.upper());
}

// A mass that was itself sampled gets no more digits than one from draws.
std::string MassBesideDraws(const v1::BallMass& mass) {
  if (mass.undetermined() || LogMassError(mass) < 1e-4) return MassCell(mass);
  return EstimateFromLogs(mass.log_mass(), mass.log_mass_lower(),
                          mass.log_mass_upper());
}

// The ratio, the interval that decided, and its risk.
Row TestCells(const v1::RatioTest& test) {
  if (!test.has_log_mass_ratio()) return {"", "", ""};
  const v1::Estimate& ratio = test.log_mass_ratio();
  return {FromLog(ratio.value(), 3),
          IntervalFromLogs(ratio.lower(), ratio.upper()),
          Rounded(test.risk(), 1)};
}

Row TestHeader() { return {"q/p", "interval", "risk"}; }

void AddRowCounts(const std::string& side, const v1::RowCounts& counts,
                  std::vector<std::string>& notes) {
  if (counts.distinct_rows() == counts.rows()) return;
  notes.push_back(absl::StrCat("Of the ", side, "'s ", counts.rows(), " rows, ",
                               counts.distinct_rows(),
                               " are distinct. The audit counts every copy."));
}

std::string WeightsNote(const AuditResponse& response) {
  int digits = 2;
  while (digits < 17 && Rounded(response.pareto_k(), digits) ==
                            Rounded(response.pareto_k_threshold(), digits)) {
    ++digits;
  }
  return absl::StrCat(
      "The importance weights have Pareto k = ",
      Rounded(response.pareto_k(), digits),
      response.has_pareto_k_threshold()
          ? absl::StrCat("; above ",
                         Rounded(response.pareto_k_threshold(), digits),
                         " they cannot be trusted.")
          : ".");
}

}  // namespace

int64_t Coordinates(const v1::VariableSummary& variable) {
  return variable.kept() + variable.lost() + variable.gained() +
         variable.inconclusive();
}

std::vector<Row> Rows(const AuditResponse& response) {
  const bool draws = HasDraws(response);
  std::vector<Row> rows = {Joined(
      {"parameter", "verdict", "diagnosis", "region"},
      draws ? Joined(Joined({"p", "q"}, TestHeader()), {"ESS p", "ESS q"})
            : ComparisonHeader(false))};
  for (const v1::Finding& finding : response.findings()) {
    const v1::BallMass& p = finding.ball().target();
    const v1::BallMass& q = finding.ball().approximation();
    rows.push_back(Joined(
        {Name(finding), VerdictWord(finding.verdict(), finding.differs()),
         finding.diagnosis(), RegionText(finding)},
        draws ? Joined(Joined({MassBesideDraws(p), MassBesideDraws(q)},
                              TestCells(IsUndetermined(finding.ball())
                                            ? v1::RatioTest()
                                            : finding.test())),
                       {EffectiveDrawsCell(p), EffectiveDrawsCell(q)})
              : ComparisonCells(finding.ball(), false)));
  }
  return rows;
}

std::vector<Row> JointRows(const AuditResponse& response) {
  const bool draws = HasDraws(response);
  std::vector<Row> rows = {Joined({"jointly", "verdict", "diagnosis", "p", "q"},
                                  draws ? TestHeader() : Row())};
  for (const v1::JointFinding& finding : response.dependence().findings()) {
    if (!IsChanged(finding)) continue;
    rows.push_back(Joined(
        {Names(finding), VerdictWord(finding.verdict(), finding.differs()),
         finding.diagnosis(), EstimateText(finding.target_log_mass()),
         EstimateText(finding.approximation_log_mass())},
        draws ? TestCells(finding.test()) : Row()));
  }
  return rows;
}

std::vector<Row> VariableRows(const AuditResponse& response) {
  std::vector<Row> rows = {{"variable", "size", "kept", "lost", "gained",
                            "inconclusive", "average mass p",
                            "average mass q"}};
  const bool has_guesses =
      absl::c_any_of(response.findings(), [](const v1::Finding& finding) {
        return finding.ball().target().undetermined();
      });
  // The findings have the bound that a mean of 0 lacks.
  const auto mean = [draws = HasDraws(response)](double mass) {
    return draws && mass == 0 ? "none seen" : Rounded(mass, draws ? 3 : 5);
  };
  for (const v1::VariableSummary& variable : response.variables()) {
    const std::string& name =
        variable.label().empty() ? variable.name() : variable.label();
    rows.push_back(
        {name.empty() ? "all" : name, absl::StrCat(Coordinates(variable)),
         absl::StrCat(variable.kept()), absl::StrCat(variable.lost()),
         absl::StrCat(variable.gained()), absl::StrCat(variable.inconclusive()),
         has_guesses && variable.inconclusive() > 0
             ? kUndetermined
             : mean(variable.target_mean_mass()),
         mean(variable.approximation_mean_mass())});
  }
  return rows;
}

std::vector<std::string> Notes(const AuditResponse& response) {
  std::vector<std::string> notes = ComparisonLegend(/*from_draws=*/false);
  if (HasDraws(response)) {
    notes = {"p is the target's mass in the region, and q the approximation's.",
             "The verdict rests on the interval for q/p. The risk is the "
             "chance that this interval misses the true ratio.",
             kEffectiveDrawsLegend};
  }
  notes.push_back("Method: " + response.method());
  if (response.has_dependence()) {
    const v1::Dependence& dependence = response.dependence();
    notes.push_back(dependence.verdict() == v1::VERDICT_UNSPECIFIED
                        ? "Dependence is not examined: " + dependence.method()
                        : absl::StrCat("Dependence (",
                                       VerdictWord(dependence.verdict()),
                                       "): ", dependence.method()));
  }
  int index_notes = 0;
  for (const v1::Finding& finding : response.findings()) {
    if (finding.mass_index_note().empty() || ++index_notes > kMostIndexNotes)
      continue;
    notes.push_back(
        absl::StrCat(Name(finding), ": ", finding.mass_index_note()));
  }
  if (index_notes > kMostIndexNotes) {
    notes.push_back(absl::StrCat("The Mass Indices differ in ",
                                 index_notes - kMostIndexNotes,
                                 " more of the findings."));
  }
  AddRowCounts("target", response.target_rows(), notes);
  AddRowCounts("approximation", response.approximation_rows(), notes);
  if (!response.target_only().empty())
    notes.push_back(LeftOver("target", response.target_only()));
  if (!response.approximation_only().empty())
    notes.push_back(LeftOver("approximation", response.approximation_only()));
  if (!response.target_only().empty() && !response.approximation_only().empty())
    notes.emplace_back(
        "If one parameter has two names, match them with --rename OLD=NEW.");
  if (response.has_pareto_k()) notes.push_back(WeightsNote(response));
  return notes;
}

std::string Csv(const AuditResponse& response) {
  std::vector<Row> rows = {Joined(
      Joined({"coordinate", "name", "verdict", "order", "center"},
             ComparisonCsvHeader()),
      {"diagnosis", "differs", "test_log_ratio_lower", "test_log_ratio_upper",
       "test_risk", "draws_needed", "kept_down_to", "label", kUndetermined})};
  for (const v1::Finding& finding : response.findings()) {
    const v1::RatioTest& test = finding.test();
    rows.push_back(Joined(
        Joined({absl::StrCat(finding.coordinate()), CsvText(finding.name()),
                VerdictWord(finding.verdict()), OrderWord(finding.order()),
                Exact(finding.center())},
               ComparisonCsvCells(finding.ball())),
        {CsvText(finding.diagnosis()), finding.differs() ? "true" : "false",
         ExactIf(finding.has_test(), test.log_mass_ratio().lower()),
         ExactIf(finding.has_test(), test.log_mass_ratio().upper()),
         ExactIf(finding.has_test(), test.risk()),
         finding.has_draws_needed() ? absl::StrCat(finding.draws_needed()) : "",
         ExactIf(finding.has_kept_down_to(), finding.kept_down_to()),
         CsvText(finding.label().empty() ? finding.name() : finding.label()),
         IsUndetermined(finding.ball()) ? "true" : "false"}));
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
