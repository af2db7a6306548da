#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "client/report/fit.h"
#include "client/report/number_text.h"

namespace localmass::report {
namespace {

using ModelResponse = v1::AnalyzeModelResponse;

std::string ErrorCell(const v1::Estimate& estimate) {
  // The ends of an infinite estimate have no difference.
  if (estimate.lower() == estimate.upper()) return "0";
  return Rounded(std::max(estimate.upper() - estimate.value(),
                          estimate.value() - estimate.lower()),
                 1);
}

// Logarithms of likelihoods are compared by their differences, so these keep
// their decimals however large they are.
std::string Total(double value) {
  return std::abs(value) < 1e12 ? absl::StrFormat("%.3f", value)
                                : Rounded(value, 12);
}

std::vector<Row> ParameterColumn(const Fit& fit) {
  std::vector<Row> rows = {{"parameter"}};
  for (const std::string& name : fit.parameters) rows.push_back({name});
  return rows;
}

void AddColumn(const char* heading, absl::Span<const double> values, int digits,
               std::vector<Row>& rows) {
  if (values.size() + 1 != rows.size()) return;
  rows[0].emplace_back(heading);
  for (size_t i = 0; i < values.size(); ++i)
    rows[i + 1].push_back(Rounded(values[i], digits));
}

std::vector<double> Diagonal(const v1::Matrix& matrix) {
  std::vector<double> diagonal;
  const int stride = static_cast<int>(matrix.columns()) + 1;
  for (int i = 0; i < matrix.values_size(); i += stride)
    diagonal.push_back(matrix.values(i));
  return diagonal;
}

// A parameter's value, to three digits of its spread. A far smaller value, such
// as a quantile next to a bound, keeps two digits if it is well past its error.
std::string ToSpread(double value, double spread,
                     double error = std::numeric_limits<double>::infinity()) {
  if (!(spread > 0) || !std::isfinite(value + spread)) return Rounded(value);
  if (value == 0 && error == 0) return "0";
  const auto exponent = [](double x) {
    return static_cast<int>(std::floor(std::log10(std::abs(x))));
  };
  const int last_place = exponent(spread) - 2;
  const double unit = std::pow(10, last_place);
  if (std::abs(value) < unit && std::abs(value) > 10 * error)
    return Rounded(value, 2);
  if (std::abs(value) < unit / 2) value = 0;
  if (last_place >= -7 && std::max(std::abs(value), spread) < 1e9)
    return absl::StrFormat("%.*f", std::max(-last_place, 0), value);
  if (value == 0) return "0";
  return Rounded(value, std::clamp(1 + exponent(value) - last_place, 1, 17));
}

// Only a probability that has no error is shown as 0 or 1.
std::string ProbabilityCell(double value, double lower, double upper) {
  if (lower == upper && (value == 0 || value == 1)) return Rounded(value);
  if (value > 0.999) {
    return absl::StrFormat("> %.3f",
                           std::min(std::floor(1000 * lower), 999.0) / 1000);
  }
  if (value < 0.001) {
    return absl::StrFormat("< %.3f",
                           std::max(std::ceil(1000 * upper), 1.0) / 1000);
  }
  return absl::StrFormat("%.3f", value);
}

bool HasMarginals(const Fit& fit) {
  return !fit.parameters.empty() &&
         fit.response.marginals_size() == std::ssize(fit.parameters);
}

std::vector<Row> OfPosterior(const Fit& fit) {
  const ModelResponse& response = fit.response;
  std::vector<Row> rows = {
      {"parameter", "mean", "sd", "2.5%", "median", "97.5%", "P(> 0)"}};
  for (int i = 0; i < std::ssize(fit.parameters); ++i) {
    Row& row = rows.emplace_back(Row{fit.parameters[i], "", ""});
    double spread = 0;
    if (i < response.posterior_standard_deviation_size()) {
      spread = response.posterior_standard_deviation(i);
      row[2] = ToSpread(spread, spread);
    } else if (HasMarginals(fit)) {
      const v1::MarginalSummary& it = response.marginals(i);
      spread = (it.upper().value() - it.lower().value()) / 4;
    }
    if (i < response.posterior_mean_size())
      row[1] = ToSpread(response.posterior_mean(i), spread);
    if (HasMarginals(fit)) {
      const v1::MarginalSummary& it = response.marginals(i);
      for (const auto* quantile : {&it.lower(), &it.median(), &it.upper()}) {
        row.push_back(ToSpread(quantile->value(), spread,
                               quantile->upper() - quantile->lower()));
      }
      const v1::Estimate& positive = it.probability_positive();
      row.push_back(ProbabilityCell(positive.value(), positive.lower(),
                                    positive.upper()));
    }
    row.resize(rows[0].size());
  }
  return rows;
}

// In place of a posterior that was not integrated.
std::vector<Row> OfLaplace(const Fit& fit) {
  std::vector<Row> rows = {{"parameter", "MAP", "Laplace sd", "Laplace 2.5%",
                            "Laplace 97.5%", "Laplace P(> 0)"}};
  if (fit.response.maximum_a_posteriori_size() != std::ssize(fit.parameters))
    return rows;
  for (int i = 0; i < std::ssize(fit.parameters); ++i) {
    const double map = fit.response.maximum_a_posteriori(i);
    if (fit.laplace_deviation.size() != fit.parameters.size()) {
      rows.push_back({fit.parameters[i], Rounded(map), "", "", "", ""});
      continue;
    }
    const double spread = fit.laplace_deviation[i];
    const double positive = std::erfc(-map / spread / std::numbers::sqrt2) / 2;
    rows.push_back({fit.parameters[i], ToSpread(map, spread),
                    ToSpread(spread, spread),
                    ToSpread(map - kDeviationsTo95 * spread, spread),
                    ToSpread(map + kDeviationsTo95 * spread, spread),
                    ProbabilityCell(positive, std::nextafter(positive, 0.0),
                                    std::nextafter(positive, 1.0))});
  }
  return rows;
}

std::vector<Row> PointEstimates(const Fit& fit, bool with_map) {
  std::vector<Row> rows = ParameterColumn(fit);
  if (with_map) {
    AddColumn("MAP", fit.response.maximum_a_posteriori(), 5, rows);
    AddColumn("Laplace sd", fit.laplace_deviation, 3, rows);
  }
  AddColumn("max. likelihood", fit.response.maximum_likelihood(), 5, rows);
  AddColumn("standard error", fit.standard_error, 3, rows);
  AddColumn("sandwich error", fit.sandwich_error, 3, rows);
  return rows;
}

std::vector<Row> ErrorsOfEstimates(const Fit& fit) {
  std::vector<Row> rows = ParameterColumn(fit);
  rows[0][0] = "computing error";
  AddColumn("mean", fit.response.posterior_mean_error(), 1, rows);
  if (!HasMarginals(fit)) return rows;
  rows[0] = Joined(rows[0], {"2.5%", "median", "97.5%", "P(> 0)"});
  for (int i = 0; i < fit.response.marginals_size(); ++i) {
    const v1::MarginalSummary& it = fit.response.marginals(i);
    for (const auto* estimate :
         {&it.lower(), &it.median(), &it.upper(), &it.probability_positive()}) {
      rows[i + 1].push_back(ErrorCell(*estimate));
    }
  }
  return rows;
}

std::vector<Row> PlugInLosses(const ModelResponse& response) {
  std::vector<Row> rows = {
      {"plug-in loss"}, {"training"}, {"expected on new rows"}, {"held out"}};
  const auto add = [&rows](const char* heading,
                           const v1::PlugInLosses& losses) {
    const auto cell = [](bool present, const v1::Estimate& loss) {
      return present ? Rounded(loss.value(), 6) : "";
    };
    rows[0].emplace_back(heading);
    rows[1].push_back(cell(losses.has_training(), losses.training()));
    rows[2].push_back(cell(losses.has_expected_generalization(),
                           losses.expected_generalization()));
    rows[3].push_back(
        cell(losses.has_generalization(), losses.generalization()));
  };
  add("max. likelihood", response.maximum_likelihood_losses());
  add("MAP", response.maximum_a_posteriori_losses());
  add("posterior mean", response.posterior_mean_losses());
  return rows;
}

std::vector<Row> Information(const Fit& fit) {
  std::vector<Row> rows = ParameterColumn(fit);
  AddColumn("J", Diagonal(fit.response.hessian()), 4, rows);
  AddColumn("I", Diagonal(fit.response.score_covariance()), 4, rows);
  return rows;
}

std::vector<Row> FreeEnergy(const ModelResponse& response) {
  std::vector<Row> rows = {{"free energy", "value", "+/-"}};
  if (response.has_free_energy()) {
    rows.push_back({"integration", Total(response.free_energy().value()),
                    ErrorCell(response.free_energy())});
  }
  if (response.has_laplace_free_energy()) {
    rows.push_back(
        {"Laplace at the MAP", Total(response.laplace_free_energy()), ""});
  }
  if (response.has_free_energy_expansion()) {
    const v1::FreeEnergyExpansion& terms = response.free_energy_expansion();
    rows.push_back({"expansion", Total(terms.total()), ""});
    rows.push_back({"= n L(w*)", Total(terms.fit()), ""});
    rows.push_back({"+ (d/2) log(n / 2 pi)", Total(terms.dimension()), ""});
    rows.push_back({"+ (1/2) log det J", Total(terms.curvature()), ""});
    rows.push_back({"- log prior(w*)", Total(terms.prior()), ""});
  }
  return rows;
}

std::vector<Row> Tempered(const Fit& fit) {
  std::vector<Row> rows = {{"tempering", "value", "+/-", "d/2"}};
  if (!fit.response.has_tempered()) return rows;
  const v1::TemperedCriteria& criteria = fit.response.tempered();
  rows.push_back(
      {"WBIC", Total(criteria.wbic().value()), ErrorCell(criteria.wbic()), ""});
  const auto add = [&](const char* name, const v1::Estimate& estimate) {
    rows.push_back({name, Rounded(estimate.value(), 3), ErrorCell(estimate),
                    Exact(static_cast<double>(fit.parameters.size()) / 2)});
  };
  add("effective lambda", criteria.effective_learning_coefficient());
  add("singular fluctuation", criteria.singular_fluctuation());
  return rows;
}

std::vector<Row> Losses(const ModelResponse& response) {
  std::vector<Row> rows = {
      {"loss", "integration", "+/-", "expansion", "elpd", "elpd by expansion"}};
  for (const LossPair& pair : LossPairs(response)) {
    const auto mean = [](const v1::Estimate* loss) {
      return loss ? Rounded(loss->value(), 6) : "";
    };
    const auto elpd = [&pair](const v1::Estimate* loss) {
      return loss ? Total(-static_cast<double>(pair.rows) * loss->value()) : "";
    };
    rows.push_back({pair.name, mean(pair.integrated),
                    pair.integrated ? ErrorCell(*pair.integrated) : "",
                    mean(pair.expanded), elpd(pair.integrated),
                    elpd(pair.expanded)});
  }
  return rows;
}

std::vector<Row> Diagnostics(const ModelResponse& response) {
  std::vector<Row> rows = {
      {"diagnostic", "value", "+/-", "standard error", "ideal"}};
  if (response.has_trace_ratio()) {
    rows.push_back({"tr(I J^-1)", Rounded(response.trace_ratio(), 4), "",
                    response.has_trace_ratio_standard_error()
                        ? Rounded(response.trace_ratio_standard_error(), 2)
                        : "",
                    Exact(response.maximum_likelihood_size())});
  }
  if (response.has_laplace_hellinger_squared()) {
    const v1::Estimate& distance = response.laplace_hellinger_squared();
    rows.push_back({"Hellinger^2 to Laplace", Rounded(distance.value(), 3),
                    ErrorCell(distance), "", "0"});
  }
  return rows;
}

// Without the rows and columns that hold nothing but their heading.
std::vector<Row> Compact(std::vector<Row> rows) {
  rows.erase(std::remove_if(rows.begin() + 1, rows.end(),
                            [](const Row& row) {
                              return std::all_of(
                                  row.begin() + 1, row.end(),
                                  std::mem_fn(&std::string::empty));
                            }),
             rows.end());
  for (auto column = std::ssize(rows[0]) - 1; column > 0; --column) {
    const auto is_empty = [column](const Row& row) {
      return row[column].empty();
    };
    if (!std::all_of(rows.begin() + 1, rows.end(), is_empty)) continue;
    for (Row& row : rows) row.erase(row.begin() + column);
  }
  return rows;
}

}  // namespace

std::vector<Section> Sections(const Fit& fit) {
  const bool is_integrated = IsIntegrated(fit);
  std::vector<Section> sections = {
      {"Estimates", Compact(is_integrated ? OfPosterior(fit) : OfLaplace(fit))},
      {"Losses of the posterior", Compact(Losses(fit.response))},
      {"Free energy", Compact(FreeEnergy(fit.response))},
      {"Tempering", Compact(Tempered(fit))},
      {"Point estimates", Compact(PointEstimates(fit, is_integrated))},
      {"Losses at each estimate", Compact(PlugInLosses(fit.response))},
      {"Computing error of the estimates", Compact(ErrorsOfEstimates(fit))},
      {"Diagnostics", Compact(Diagnostics(fit.response))},
      {"Information", Compact(Information(fit))}};
  std::erase_if(sections,
                [](const Section& section) { return section.rows.size() < 2; });
  return sections;
}

}  // namespace localmass::report
