#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using ModelResponse = v1::AnalyzeModelResponse;

constexpr std::pair<const char*, const char*> kCauses[] = {
    {"COLLINEAR_COLUMNS", "its columns are collinear"},
    {"SEPARATION", "the predictors separate the responses"},
    {"NO_OPTIMUM", "the likelihood has no maximum"},
    {"SINGULAR_HESSIAN", "the likelihood is flat in some direction"},
    {"BOUNDARY_OPTIMUM", "the optimum lies on a boundary"},
    {"EQUAL_MODES", "the likelihood has equal modes"},
    {"PRIOR_ZERO_AT_OPTIMUM", "the prior is zero at the optimum"},
    {"PRIOR_INFINITE_AT_OPTIMUM", "the prior is infinite at the optimum"},
    {"PRIOR_ATOM_AT_OPTIMUM", "the prior has an atom at the optimum"},
    {"PRIOR_JUMPS_AT_OPTIMUM", "the prior jumps at the optimum"},
    {"ROUGH_OPTIMUM", "the likelihood is not smooth at its optimum"},
};

std::string Irregularity(const ModelResponse& response) {
  std::vector<std::string> causes;
  for (const auto& [code, cause] : kCauses) {
    if (Warns(response.warnings(), code)) causes.emplace_back(cause);
  }
  return absl::StrCat("The model is not regular", causes.empty() ? "" : ": ",
                      absl::StrJoin(causes, ", and "),
                      ". The large-sample expansions do not apply, and are "
                      "left out.");
}

std::string Regularity(const ModelResponse& response) {
  if (response.observations() == 0)
    return "Only the MAP and its Laplace Gaussian were asked for.";
  if (!response.has_regular()) {
    return "Whether the model is regular is undetermined, so the large-sample "
           "expansions are left out.";
  }
  if (!response.regular()) return Irregularity(response);
  return absl::StrCat(
      "The model is regular",
      Warns(response.warnings(), "MISSPECIFIED") ? " but looks misspecified:"
                                                 : ", and",
      " tr(I J^-1) is ", Rounded(response.trace_ratio(), 3),
      response.has_trace_ratio_standard_error()
          ? " (standard error " +
                Rounded(response.trace_ratio_standard_error(), 2) + ")"
          : "",
      " where a correct model has about ", response.maximum_likelihood_size(),
      ".");
}

// Total variation is at most sqrt(1 - (1 - H^2)^2).
std::string Closeness(const ModelResponse& response) {
  if (!response.has_laplace_hellinger_squared()) return "";
  const double squared =
      std::clamp(response.laplace_hellinger_squared().upper(), 0.0, 1.0);
  const double variation = std::sqrt(squared * (2 - squared));
  if (variation < 1e-6) return " The posterior is its Laplace Gaussian.";
  if (variation > 0.5)
    return " The posterior is far from its Laplace Gaussian.";
  // Rounded up, so that it stays a bound.
  const double unit = std::pow(10, std::floor(std::log10(variation)) - 1);
  return absl::StrCat(
      " A probability under the Laplace Gaussian can be off by up to ",
      Rounded(unit * std::ceil(variation / unit), 2), ".");
}

std::string Evidence(const ModelResponse& response) {
  if (response.has_free_energy()) {
    const v1::Estimate& energy = response.free_energy();
    return absl::StrFormat(
        "The free energy is %.3f (95%% interval %.3f to %.3f). Of two models "
        "of the same data, the data favour the one with the lower free energy.",
        energy.value(), energy.lower(), energy.upper());
  }
  return response.has_laplace()
             ? "The MAP and its Laplace Gaussian were "
               "found, and the free energy was not."
             : "Neither a Laplace Gaussian nor the free energy was found.";
}

std::string EffectiveCoefficient(const Fit& fit) {
  if (!fit.response.has_tempered()) return "";
  const v1::Estimate& lambda =
      fit.response.tempered().effective_learning_coefficient();
  return absl::StrCat(
      " At n = ", Count(fit.response.observations()),
      ", the effective learning coefficient is ", Rounded(lambda.value(), 3),
      " (", Rounded(lambda.lower(), 3), " to ", Rounded(lambda.upper(), 3),
      "), where a regular model's tends to d/2 = ",
      Exact(static_cast<double>(fit.parameters.size()) / 2), ".");
}

std::string Prediction(const ModelResponse& response) {
  const v1::Losses& losses = response.losses();
  if (!losses.has_cross_validation()) return "";
  return absl::StrCat("Cross-validation expects a loss of ",
                      Rounded(losses.cross_validation().value(), 4),
                      " on a new row",
                      losses.has_generalization()
                          ? ", and the held-out rows have " +
                                Rounded(losses.generalization().value(), 4)
                          : "",
                      ". ");
}

// The first table hides the computing errors, so large ones need a word.
std::string RoughIntervals(const Fit& fit) {
  std::vector<std::string> names;
  for (int i = 0; i < std::min<int64_t>(fit.response.marginals_size(),
                                        std::ssize(fit.parameters));
       ++i) {
    const v1::Estimate& lower = fit.response.marginals(i).lower();
    const v1::Estimate& upper = fit.response.marginals(i).upper();
    const double error = std::max(
        {lower.value() - lower.lower(), lower.upper() - lower.value(),
         upper.value() - upper.lower(), upper.upper() - upper.value()});
    if (error > (upper.value() - lower.value()) / 10)
      names.push_back(fit.parameters[i]);
  }
  if (names.empty()) return "";
  return absl::StrCat(
      " For ", names[0],
      names.size() > 1 ? absl::StrCat(" and ", names.size() - 1, " more") : "",
      ", an end's computing error is over a tenth of the interval's width.");
}

}  // namespace

std::string DescriptionLines(const Fit& fit) {
  std::string text;
  for (const Row& row : fit.description)
    absl::StrAppend(&text, Printable(absl::StrJoin(row, ": ")), "\n");
  return text;
}

std::vector<std::string> Notes(const Fit& fit) {
  const ModelResponse& response = fit.response;
  std::vector<std::string> notes;
  if (!response.marginals().empty()) {
    notes.push_back(
        "The central 95% credible interval runs from 2.5% to 97.5%." +
        RoughIntervals(fit));
  } else if (!fit.laplace_deviation.empty() && !IsIntegrated(fit)) {
    notes.emplace_back(
        "The posterior was not integrated. The intervals and P(> 0) are those "
        "of the Gaussian at the MAP, and can be far from the posterior's.");
  } else {
    notes.emplace_back(
        "The posterior's quantiles were not found, so there are no credible "
        "intervals.");
  }
  if (response.observations() > 0) {
    notes.emplace_back(
        "A loss is a mean negative log density per row, so less is better. An "
        "elpd is -n times the loss.");
  }
  if (response.observations() > 0 || fit.is_log_density) {
    notes.emplace_back(
        "The free energy is -log evidence. +/- and the computing errors are "
        "95% bounds on numerical error, not statistical uncertainty.");
  }
  if (response.has_tempered()) {
    notes.emplace_back(
        "WBIC approximates the free energy. The effective lambda is the "
        "learning coefficient at this number of rows, not its limit.");
  }
  if (response.laplace_is_unconstrained()) {
    notes.emplace_back(
        "The Laplace Gaussian describes the unconstrained parameters. The MAP "
        "is their mode, with the Jacobian, mapped back to the parameters.");
  }
  if (response.has_hessian()) {
    notes.emplace_back(
        "J and I are the diagonals of the Hessian and of the scores' "
        "covariance. They are about equal in a correct model.");
  }
  notes.push_back("Method: " + response.method());
  return notes;
}

std::string Conclusion(const Fit& fit) {
  return absl::StrCat(
      Warns(fit.warnings(), "DEFAULT_PRIOR_MATTERS")
          ? "The estimates depend on a default prior, so choose your own. "
          : "",
      Prediction(fit.response),
      fit.is_log_density ? Evidence(fit.response) : Regularity(fit.response),
      EffectiveCoefficient(fit), Closeness(fit.response));
}

}  // namespace localmass::report
