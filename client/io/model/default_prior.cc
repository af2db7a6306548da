#include "client/io/model/default_prior.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "localmass/builders.h"

namespace localmass::io {
namespace {

using Analysis = v1::AnalyzeModelResponse;

constexpr double kWidening = 100;
constexpr size_t kMostNamedParameters = 3;

// Independent normal priors. A scale of 0 stands for a prior of the user's.
struct NormalPriors {
  double LogDensity(const google::protobuf::RepeatedField<double>& at) const {
    double log = 0;
    for (int j = 0; j < at.size(); ++j) {
      if (scales[j] == 0) continue;
      log -= std::log(scales[j]) +
             std::pow((at[j] - centers[j]) / scales[j], 2) / 2;
    }
    return log;
  }

  std::vector<double> centers;
  std::vector<double> scales;
};

// One parameter's estimate, and its standard deviation or standard error.
struct Located {
  double value = 0;
  double deviation = 0;
};

// The MAP and its Gaussian, or else the posterior's moments or quantiles.
std::optional<Located> Locate(const Analysis& analysis, int j) {
  if (analysis.has_laplace()) {
    const v1::Matrix& covariance = analysis.laplace().covariance();
    const auto d = static_cast<int>(covariance.columns());
    return Located{analysis.maximum_a_posteriori(j),
                   std::sqrt(covariance.values(j * d + j))};
  }
  if (!analysis.posterior_mean().empty()) {
    return Located{analysis.posterior_mean(j),
                   analysis.posterior_standard_deviation(j)};
  }
  if (analysis.marginals().empty()) return std::nullopt;
  constexpr double kDeviationsInInterval = 3.92;
  const v1::MarginalSummary& it = analysis.marginals(j);
  return Located{
      it.median().value(),
      (it.upper().value() - it.lower().value()) / kDeviationsInInterval};
}

// Whether the default priors are so wide that no second fit is needed. To first
// order, the prior of w[k] moves no estimate by more than sd[k] |w[k]| /
// scale[k]^2 of its standard deviations.
bool AreClearlyHarmless(const std::vector<double>& scales,
                        const std::vector<Located>& fitted,
                        const Analysis& analysis) {
  double shift = 0;
  for (int j = 0; j < std::ssize(scales); ++j) {
    if (scales[j] == 0) continue;
    const auto [value, deviation] = fitted[j];
    if (deviation > scales[j] / 10) return false;
    if (!analysis.maximum_likelihood().empty() &&
        std::abs(analysis.maximum_likelihood(j) - value) > deviation / 2) {
      return false;
    }
    shift += deviation / scales[j] * std::abs(value) / scales[j];
  }
  return shift < 0.5;
}

// They are centered on the estimate, so that of several equal modes the second
// fit prefers the same one.
NormalPriors Widened(const std::vector<double>& scales,
                     const std::vector<Located>& fitted,
                     const Analysis& analysis) {
  NormalPriors wide;
  for (int j = 0; j < std::ssize(scales); ++j) {
    const double center = analysis.maximum_likelihood().empty()
                              ? fitted[j].value
                              : analysis.maximum_likelihood(j);
    wide.centers.push_back(center);
    wide.scales.push_back(
        scales[j] == 0 ? 0 : kWidening * std::max(scales[j], std::abs(center)));
  }
  return wide;
}

v1::AnalyzeModelRequest RequestForMode(v1::AnalyzeModelRequest request,
                                       const NormalPriors& priors) {
  request.set_laplace_only(true);
  request.clear_held_out();
  request.clear_temper();
  v1::Measure& prior = *request.mutable_model()->mutable_prior();
  if (!prior.has_product()) {
    prior = Normal(priors.centers, priors.scales);
    return request;
  }
  for (int j = 0; j < std::ssize(priors.scales); ++j) {
    if (priors.scales[j] == 0) continue;
    *prior.mutable_product()->mutable_factors(j) =
        Normal(priors.centers[j], priors.scales[j]);
  }
  return request;
}

// The log of the likelihood times the user's priors at the MAP, up to a
// constant. It follows from the definition of the Laplace free energy.
double HeightWithout(const NormalPriors& priors, const Analysis& analysis) {
  const v1::Matrix& covariance = analysis.laplace().covariance();
  const Eigen::LLT<Eigen::MatrixXd> cholesky(Eigen::MatrixXd::Map(
      covariance.values().data(), covariance.rows(), covariance.columns()));
  return -analysis.laplace_free_energy() -
         cholesky.matrixLLT().diagonal().array().log().sum() -
         priors.LogDensity(analysis.maximum_a_posteriori());
}

// Divides the prior out of a normal law. The deviation is infinite where that
// leaves nothing.
Located WithoutPrior(const Located& fitted, double scale) {
  const double of_data = 1 - std::pow(fitted.deviation / scale, 2);
  if (of_data <= 0)
    return {fitted.value, std::numeric_limits<double>::infinity()};
  return {fitted.value / of_data, fitted.deviation / std::sqrt(of_data)};
}

// What a default prior does to one parameter.
struct Influence {
  bool IsMoved() const {
    return std::abs(free.value - fitted.value) > free.deviation;
  }
  // Whether the prior is narrower than the likelihood.
  bool IsLoose() const { return scale > 0 && free.deviation > scale; }

  std::string name;
  double scale = 0;  // Of its default prior, or 0 if it has the user's.
  Located fitted;
  Located free;             // Without the default priors.
  bool is_refitted = true;  // Otherwise `free` is a normal approximation.
};

// To three digits of `unit`.
std::string ToPrecisionOf(double value, double unit) {
  const double step = std::pow(10, std::floor(std::log10(unit)) - 2);
  const double rounded = step * std::round(value / step);
  return absl::StrFormat("%.12g", rounded == 0 ? 0.0 : rounded);  // Not -0.
}

// `estimate` says which kind Locate has found.
std::string SentenceOn(const Influence& it, const std::string& estimate) {
  const auto text = [&](double value) {
    return ToPrecisionOf(value, it.fitted.deviation);
  };
  const auto width = [](double value) { return ToPrecisionOf(value, value); };
  if (it.IsMoved()) {
    return absl::StrCat(
        it.scale > 0 ? "The default prior moves the "
                     : "The default priors of other parameters move the ",
        estimate, " of ", it.name, " from ", it.is_refitted ? "" : "about ",
        text(it.free.value), " (standard error ", width(it.free.deviation),
        ") to ", text(it.fitted.value), ".");
  }
  const std::string start = absl::StrCat(
      "The data say less about ", it.name, " than its default prior does: its ",
      estimate, " is ", text(it.fitted.value), " (sd ",
      width(it.fitted.deviation), ")");
  if (!it.is_refitted) {
    return absl::StrCat(start, ", and the prior's sd is ", it.scale, ".");
  }
  return absl::StrCat(start, " with that prior, and ", text(it.free.value),
                      " (sd ", width(it.free.deviation),
                      ") with a far wider one.");
}

// Whether the likelihood is flat, or rises for ever, in some direction.
bool HasOpenDirection(const Analysis& analysis) {
  return absl::c_any_of(analysis.warnings(), [](const v1::Warning& it) {
    return it.code() == "SINGULAR_HESSIAN" || it.code() == "NO_OPTIMUM" ||
           it.code() == "COLLINEAR_COLUMNS" || it.code() == "SEPARATION";
  });
}

void WarnOf(std::vector<Influence> all, Analysis& analysis) {
  // The parameter whose default prior pulls hardest, as an example of the flag.
  const auto pull = [](const Influence& it) {
    if (it.scale == 0) return -1.0;
    return (it.IsMoved() || it.IsLoose() ? 1 : 0) +
           std::abs(it.free.value) / it.scale;
  };
  const std::string culprit =
      std::max_element(all.begin(), all.end(),
                       [&](const Influence& a, const Influence& b) {
                         return pull(a) < pull(b);
                       })
          ->name;
  std::erase_if(
      all, [](const Influence& it) { return !it.IsMoved() && !it.IsLoose(); });
  if (all.empty()) return;
  std::stable_sort(all.begin(), all.end(),
                   [&](const Influence& a, const Influence& b) {
                     return pull(a) > pull(b);
                   });
  std::string estimate = "MAP";
  if (!analysis.has_laplace())
    estimate = analysis.posterior_mean().empty() ? "median" : "mean";
  std::vector<std::string> sentences;
  for (size_t k = 0; k < std::min(all.size(), kMostNamedParameters); ++k)
    sentences.push_back(SentenceOn(all[k], estimate));
  if (all.size() > kMostNamedParameters) {
    sentences.push_back(absl::StrCat("It matters for ",
                                     all.size() - kMostNamedParameters,
                                     " more as well."));
  }
  sentences.push_back(absl::StrCat(
      "Choose a prior with --prior '",
      absl::StrReplaceAll(culprit, {{"'", "'\\''"}}), "=normal(LOC, SCALE)'."));
  v1::Warning& warning = *analysis.add_warnings();
  warning.set_code("DEFAULT_PRIOR_MATTERS");
  warning.set_message(absl::StrJoin(sentences, " "));
}

}  // namespace

absl::StatusOr<Analysis> AnalyzeTableModel(const TableModel& model,
                                           Analyze analyze) {
  absl::StatusOr<Analysis> analysis = analyze(model.request);
  if (!analysis.ok()) return analysis;
  for (const v1::Warning& warning : model.warnings)
    *analysis->add_warnings() = warning;
  const std::vector<double>& scales = model.default_scales;
  if (scales.empty()) return analysis;
  const auto d = static_cast<int>(scales.size());
  std::vector<Located> fitted;
  for (int j = 0; j < d; ++j) {
    const std::optional<Located> located = Locate(*analysis, j);
    if (!located) return analysis;
    fitted.push_back(*located);
  }
  if (AreClearlyHarmless(scales, fitted, *analysis)) return analysis;

  std::optional<Analysis> refit;
  if (analysis->has_laplace()) {
    const NormalPriors wide = Widened(scales, fitted, *analysis);
    absl::StatusOr<Analysis> second =
        analyze(RequestForMode(model.request, wide));
    if (absl::IsCancelled(second.status())) return second;
    // A search under so wide a prior can fail, or end on a lesser mode.
    constexpr double kSlackOfHeight = 0.01;
    if (second.ok() && second->has_laplace() &&
        HeightWithout(wide, *second) + kSlackOfHeight >
            HeightWithout({std::vector<double>(d), scales}, *analysis)) {
      refit = *std::move(second);
    }
  }
  std::vector<Influence> influences;
  for (int j = 0; j < d; ++j) {
    Located free = fitted[j];
    if (refit) {
      free = Locate(*refit, j).value_or(free);
    } else if (scales[j] > 0) {
      free = WithoutPrior(fitted[j], scales[j]);
      // Along a ridge, the priors of several parameters hold each of them to a
      // fraction of its own prior's width.
      if (HasOpenDirection(*analysis) && fitted[j].deviation > scales[j] / 4)
        free.deviation = std::numeric_limits<double>::infinity();
    }
    influences.push_back({model.request.parameters(j), scales[j], fitted[j],
                          free, refit.has_value()});
  }
  WarnOf(std::move(influences), *analysis);
  return analysis;
}

}  // namespace localmass::io
