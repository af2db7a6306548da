#include "client/report/html/page.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/audit_words.h"
#include "client/report/ball_text.h"
#include "client/report/html/blocks.h"
#include "client/report/html/coefficient_plots.h"
#include "client/report/html/factors_plot.h"
#include "client/report/html/fit_plots.h"
#include "client/report/html/overlay_plot.h"
#include "client/report/html/pair_plot.h"
#include "client/report/html/plots.h"
#include "client/report/layout.h"
#include "client/report/report.h"

namespace localmass::report::html {
namespace {

constexpr int kMostPlottedFindings = 20;

// What the header says of an answer's origin.
TextRows Facts(const Subject& subject, const auto& /*response*/) {
  const bool has_two = !subject.approximation.empty();
  return {{has_two ? "Target p" : "Measure", subject.measure},
          {"Approximation q", subject.approximation},
          {"Options", subject.options}};
}

TextRows Facts(const Subject& subject,
               const v1::ComputeBayesFactorsResponse& /*response*/) {
  const bool has_two = !subject.approximation.empty();
  return {{"Prior", has_two ? subject.measure : ""},
          {"Posterior", has_two ? subject.approximation : subject.measure},
          {"Options", subject.options}};
}

TextRows Facts(const Subject& subject, const Fit& fit) {
  if (fit.description.empty()) return {{"Model", subject.measure}};
  return fit.description;
}

TextRows Facts(const Subject& /*subject*/, const Coefficient& coefficient) {
  return {{"Loss", coefficient.loss}, {"At", coefficient.point}};
}

Markup Header(const std::string& title, const TextRows& facts) {
  return Element("header", {},
                 Element("h1", {}, Element("small", {}, "localmass "), title),
                 Definitions(facts));
}

template <typename Response>
Markup Warnings(const Response& response) {
  std::vector<Markup> items;
  for (const v1::Warning& warning : response.warnings()) {
    items.push_back(
        Join(Element("code", {}, warning.code()), ": ", warning.message()));
  }
  return ListSection("Warnings", "warnings", items);
}

std::string ConclusionOf(const Subject& /*subject*/, const auto& response) {
  return Conclusion(response);
}

std::string ConclusionOf(const Subject& subject,
                         const v1::AuditCoordinatesResponse& response) {
  return Conclusion(response, subject.target);
}

// The answer and the reasons to doubt it come before the evidence.
template <typename Response>
std::string Assemble(const std::string& title, const Subject& subject,
                     const Response& response, const Markup& evidence,
                     const std::string& verdict = "") {
  std::vector<Markup> notes;
  for (const std::string& note : Notes(response)) notes.push_back(Join(note));
  std::vector<Markup> input_notes;
  input_notes.reserve(subject.notes.size());
  for (const std::string& note : subject.notes)
    input_notes.push_back(Join(note));
  const Markup conclusion =
      Element("p", {{"class", "conclusion " + verdict}},
              verdict.empty() ? Markup() : Join(Badge(verdict), " "),
              ConclusionOf(subject, response));
  return Document(
      absl::StrCat(title, ": ", subject.measure),
      Join(Header(title, Facts(subject, response)), conclusion,
           Warnings(response),
           ListSection("Notes on the input", "warnings", input_notes), evidence,
           ListSection("Notes", "notes", notes)));
}

Markup SideBySide(const Markup& parts) {
  return Element("div", {{"class", "plots"}}, parts);
}

std::string IndexPage(const Subject& subject,
                      const v1::EstimateMassIndexResponse& response,
                      CurvePlot masses) {
  Markup parts;
  if (!masses.curves.front().points.empty())
    parts = Figure(WithExponent(std::move(masses), response));
  parts += Element("section", {}, Element("h2", {}, "The index"),
                   Definitions(Rows(response)));
  return Assemble("Mass Index", subject, response, SideBySide(parts));
}

Markup Findings(const v1::AuditCoordinatesResponse& response, bool ranked) {
  if (response.findings().empty()) return {};
  const std::string title = ranked ? "Findings, the strongest evidence first"
                                   : "Findings, in the target's order";
  std::string caption =
      "Each parameter is shown at the region that decides its verdict.";
  if (IsFromDraws(response.findings(0).ball())) {
    caption +=
        " Bars show a mass's 95% interval, and for a ratio the interval that "
        "the verdict rests on.";
  }
  if (response.findings_size() > kMostPlottedFindings) {
    absl::StrAppend(&caption, " These are the first ", kMostPlottedFindings,
                    " of the ", response.findings_size(), " in the table.");
  }
  return Join(FindingsFigure(title, caption,
                             PlottedFindings(response, kMostPlottedFindings),
                             response.tolerated_factor()),
              TableSection("The findings in numbers", Rows(response)),
              TableSection("Joint regions in numbers", JointRows(response)));
}

// The two distributions of the findings that are kept, or of all the others.
// The worst pair goes with the others, unless its dependence is kept.
Markup Pictures(const v1::AuditCoordinatesResponse& response, bool kept) {
  Markup figures;
  const v1::Dependence& dependence = response.dependence();
  if (!dependence.findings().empty() &&
      IsChanged(dependence.findings(0)) != kept)
    figures = PairFigure(dependence.findings(0));
  Markup overlays;
  for (const v1::Finding& finding : response.findings()) {
    if ((finding.verdict() == v1::VERDICT_KEPT) == kept)
      overlays += OverlayFigure(finding, response.tolerated_factor());
  }
  return Join(overlays, figures);
}

}  // namespace

std::string Page(const Subject& subject,
                 const v1::ComputeBallMassResponse& response) {
  return Assemble("Small-ball mass", subject, response,
                  Join(Figure(MassPlot(response)),
                       TableSection("The balls in numbers", Rows(response))));
}

std::string Page(const Subject& subject,
                 const v1::ComputeReKlBoundsResponse& response) {
  Markup figures;
  for (CurvePlot& plot : ComparisonPlots(response))
    figures += Figure(std::move(plot));
  return Assemble("Comparison of local mass", subject, response,
                  Join(SideBySide(figures),
                       TableSection("The balls in numbers", Rows(response))));
}

std::string Page(const Subject& subject,
                 const v1::AuditCoordinatesResponse& response, bool ranked) {
  const Markup findings = Findings(response, ranked);
  const Markup summary =
      TableSection("Summary by variable", VariableRows(response));
  int64_t coordinates = 0;
  for (const v1::VariableSummary& variable : response.variables())
    coordinates += Coordinates(variable);
  // Of a network, the plot can show only a few weights.
  const Markup numbers = coordinates > kMostPlottedFindings
                             ? Join(summary, findings)
                             : Join(findings, summary);
  return Assemble("Audit of local mass", subject, response,
                  Join(SideBySide(Pictures(response, /*kept=*/false)), numbers,
                       SideBySide(Pictures(response, /*kept=*/true))),
                  VerdictWord(response.verdict()));
}

std::string Page(const Subject& subject,
                 const v1::ComputeBayesFactorsResponse& response) {
  return Assemble("Bayes factors", subject, response,
                  Join(FactorsFigure(response),
                       TableSection("The factors in numbers", Rows(response))));
}

std::string Page(const Subject& subject,
                 const v1::EstimateMassIndexResponse& response,
                 const v1::ComputeBallMassResponse& masses) {
  CurvePlot plot = MassPlot(masses);
  for (const v1::Warning& warning : masses.warnings())
    absl::StrAppend(&plot.caption, " Warning: ", Sentence(warning.message()));
  return IndexPage(subject, response, std::move(plot));
}

std::string Page(const Subject& subject,
                 const v1::EstimateMassIndexResponse& response,
                 const v1::MassCurve& curve) {
  return IndexPage(subject, response, MassPlot(curve));
}

std::string Page(const Subject& subject, const Coefficient& coefficient) {
  const v1::Tempering& tempering = coefficient.response.tempering();
  return Assemble(
      "Learning coefficient", subject, coefficient,
      Join(SideBySide(CoefficientFigures(coefficient.response)),
           Element("section", {}, Element("h2", {}, "The coefficient"),
                   Definitions(Rows(coefficient))),
           TableSection("The levels in numbers",
                        LevelRows(tempering, tempering.levels_size()))));
}

std::string Page(const Subject& subject, const Fit& fit,
                 const v1::Posterior& model) {
  // The first section has the estimates, which go before the figures.
  Markup estimates;
  Markup others;
  const std::vector<Section> sections = Sections(fit);
  for (const Section& section : sections) {
    (&section == sections.data() ? estimates : others) +=
        TableSection(section.title, section.rows);
  }
  return Assemble("Fit of a model", subject, fit,
                  Join(estimates, SideBySide(FitFigures(fit, model)), others));
}

}  // namespace localmass::report::html
