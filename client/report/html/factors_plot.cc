#include "client/report/html/factors_plot.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/bayes_factor.h"
#include "client/report/html/blocks.h"
#include "client/report/html/strips.h"

namespace localmass::report::html {
namespace {

constexpr int kMostPlottedFactors = 50;
// One huge factor would leave no room to tell the others' grades apart.
constexpr double kLogLargestPlotted = 4 * std::numbers::ln10;

Reading FactorReading(const v1::BayesFactor& factor) {
  if (factor.log_lower() > kLogLargestPlotted)
    return {kInfinity, kLogLargestPlotted, kInfinity};
  if (factor.log_upper() < -kLogLargestPlotted)
    return {-kInfinity, -kInfinity, -kLogLargestPlotted};
  return {factor.has_log_bayes_factor() ? factor.log_bayes_factor() : kInfinity,
          factor.log_lower(), factor.log_upper()};
}

}  // namespace

Markup FactorsFigure(const v1::ComputeBayesFactorsResponse& response) {
  const int shown = std::min(response.factors_size(), kMostPlottedFactors);
  if (shown == 0) return {};
  const double log_moderate = std::log(3.0);
  Extent extent;
  extent.Include({0, -std::numbers::ln10, std::numbers::ln10});
  std::vector<Reading> readings;
  bool has_arrows = false;
  for (int i = 0; i < shown; ++i) {
    const Reading reading = FactorReading(response.factors(i));
    readings.push_back(reading);
    extent.Include(reading);
    if (!reading.IsKnown() || std::isfinite(reading.upper - reading.lower))
      continue;
    // An arrow needs room beyond its bound.
    has_arrows = true;
    extent.Include(Reading::Exact(std::isfinite(reading.lower)
                                      ? reading.lower + std::numbers::ln10
                                      : reading.upper - std::numbers::ln10));
  }
  const LogAxis axis = StripAxis(extent);

  Markup heading;
  for (const char* name : {"parameter", "BF10", "evidence"})
    heading += Element("th", {{"scope", "col"}}, name);
  heading += ScaleHeading("for the null ← BF10 → against it", axis);
  Markup rows;
  for (int i = 0; i < shown; ++i) {
    const v1::BayesFactor& factor = response.factors(i);
    rows += Element(
        "tr", {}, Element("th", {{"scope", "row"}}, Name(factor)),
        Element("td", {}, FactorCell(factor)),
        Element("td", {}, EvidenceCell(factor)),
        StripCell(axis, Join(BandAroundOne(axis, log_moderate),
                             RoleMark(Role::kRatio, readings[i], axis, 0.5))));
  }

  const std::string title = "The evidence for each parameter";
  std::string caption = "Bars show the error of the computation.";
  if (has_arrows) {
    caption +=
        " An arrow is a bound, or a factor beyond 10,000 in either direction.";
  }
  if (shown < response.factors_size()) {
    absl::StrAppend(&caption, " These are the first ", shown, " of the ",
                    response.factors_size(), " in the table.");
  }
  return Element("figure", {{"class", "findings"}}, Element("h2", {}, title),
                 Element("ul", {{"class", "legend"}}, Key(Role::kRatio, "BF10"),
                         Key(Role::kGuide, "no evidence"),
                         Key(Role::kAllowed, "weak evidence")),
                 ScrollingTable(title, heading, rows),
                 Element("figcaption", {}, caption));
}

}  // namespace localmass::report::html
