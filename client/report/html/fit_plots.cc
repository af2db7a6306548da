#include "client/report/html/fit_plots.h"

#include <cmath>
#include <vector>

#include "absl/types/span.h"
#include "client/report/html/interval_plot.h"
#include "client/report/html/response_plot.h"

namespace localmass::report::html {
namespace {

using ModelResponse = v1::AnalyzeModelResponse;

Reading ReadingOf(const v1::Estimate* estimate) {
  // A linear axis has no lane for infinity; the table shows it.
  if (estimate == nullptr || std::isinf(estimate->value()))
    return Reading::Absent();
  return {estimate->value(), estimate->lower(), estimate->upper()};
}

Reading ReadingOf(bool present, double value) {
  return present ? Reading::Exact(value) : Reading::Absent();
}

std::vector<Reading> WithNormalIntervals(absl::Span<const double> values,
                                         absl::Span<const double> deviations) {
  std::vector<Reading> readings;
  for (size_t i = 0; i < values.size(); ++i) {
    const double reach =
        i < deviations.size() ? kDeviationsTo95 * deviations[i] : 0;
    readings.push_back({values[i], values[i] - reach, values[i] + reach});
  }
  return readings;
}

IntervalPlot::Series CredibleIntervals(const ModelResponse& response) {
  const bool has_mean = !response.posterior_mean().empty();
  IntervalPlot::Series series = {
      Role::kTarget, has_mean ? "posterior mean" : "posterior median",
      WithNormalIntervals(response.posterior_mean(), {})};
  if (!response.marginals().empty()) series.readings.clear();
  for (int i = 0; i < response.marginals_size(); ++i) {
    const v1::MarginalSummary& it = response.marginals(i);
    series.readings.push_back({i < response.posterior_mean_size()
                                   ? response.posterior_mean(i)
                                   : it.median().value(),
                               it.lower().value(), it.upper().value()});
  }
  return series;
}

IntervalPlot Estimates(const Fit& fit) {
  const ModelResponse& response = fit.response;
  return {
      .title = "The parameters",
      .caption =
          "Bars are 95% intervals: the posterior's credible interval, the "
          "Laplace Gaussian's, and the maximum-likelihood confidence interval. "
          "With enough data, those of a regular model coincide.",
      .quantities = fit.parameters,
      .series = {CredibleIntervals(response),
                 {Role::kApproximation, "MAP",
                  WithNormalIntervals(response.maximum_a_posteriori(),
                                      fit.laplace_deviation)},
                 {Role::kAsymptotic, "max. likelihood",
                  WithNormalIntervals(response.maximum_likelihood(),
                                      fit.standard_error)}}};
}

IntervalPlot FreeEnergy(const ModelResponse& response) {
  return {.title = "The free energy",
          .caption = "Minus the logarithm of the evidence; less is better.",
          .quantities = {"free energy"},
          .series = {
              {Role::kTarget,
               "integration",
               {ReadingOf(response.has_free_energy() ? &response.free_energy()
                                                     : nullptr)}},
              {Role::kApproximation,
               "Laplace",
               {ReadingOf(response.has_laplace_free_energy(),
                          response.laplace_free_energy())}},
              {Role::kAsymptotic,
               "expansion",
               {ReadingOf(response.has_free_energy_expansion(),
                          response.free_energy_expansion().total())}},
              {Role::kRatio,
               "WBIC",
               {ReadingOf(response.has_tempered() ? &response.tempered().wbic()
                                                  : nullptr)}}}};
}

IntervalPlot Losses(const ModelResponse& response) {
  IntervalPlot plot = {
      .title = "The losses",
      .caption =
          "Per row; less is better. Bars show the error of the computation, "
          "where it is large enough to see.",
      .series = {{Role::kTarget, "integration"},
                 {Role::kAsymptotic, "expansion"}},
      .shares_scale = true};
  for (const LossPair& pair : LossPairs(response)) {
    plot.quantities.emplace_back(pair.name);
    plot.series[0].readings.push_back(ReadingOf(pair.integrated));
    plot.series[1].readings.push_back(ReadingOf(pair.expanded));
  }
  return plot;
}

Markup Data(const ModelResponse& response, const v1::Posterior& model) {
  for (const v1::Factor& factor : model.factors()) {
    if (!factor.has_regression()) continue;
    return response.maximum_a_posteriori().empty()
               ? ResponseFigure(factor.regression(), response.posterior_mean(),
                                "posterior mean")
               : ResponseFigure(factor.regression(),
                                response.maximum_a_posteriori(), "MAP");
  }
  return {};
}

}  // namespace

Markup FitFigures(const Fit& fit, const v1::Posterior& model) {
  return Join(Element("div", {}, Figure(Estimates(fit)),
                      Figure(FreeEnergy(fit.response))),
              Element("div", {}, Data(fit.response, model),
                      Figure(Losses(fit.response))));
}

}  // namespace localmass::report::html
