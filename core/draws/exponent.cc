#include "core/draws/exponent.h"

#include <algorithm>
#include <cmath>

#include "core/draws/intervals.h"
#include "core/draws/near_law.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

// A smooth density bends the distances' law with u^2. An edge or a kink bends
// it with u. Fitting both at once would cost most of the accuracy, so each is
// fitted alone, and the interval covers whichever of them the draws allow.

// Squared z scores. Each inner window is tested, so that test is the lenient
// one.
constexpr double kInnerMisfit = 15;
constexpr double kOwnMisfit = 3;
constexpr double kRivalMisfit = 6;
// A window that only just passes has a bias as large as its error.
constexpr size_t kStepsBack = 2;

// How many times the variance of independent draws the window's means have.
double DesignEffect(const Window& window, const NearLaw& law,
                    double multiplicity) {
  const double independent = law.covariance[0][0] / window.size;
  return std::max(
      {1.0, multiplicity, window.VarianceOf({1, 0, 0}).value / independent});
}

struct Model {
  NearLaw law;
  NearLaw::Freedom free;
};

// The model that the surroundings suggest comes first, and the other follows.
// Either is left out if it fits clearly worse.
std::vector<Model> FitModels(const Window& window,
                             std::optional<double> exponent,
                             const Surroundings& around) {
  std::vector<Model> models;
  for (const bool linear : {around.at_edge, !around.at_edge}) {
    const NearLaw::Freedom free = {!exponent, linear, !linear};
    const auto law = NearLaw::Fit(window.means, free,
                                  exponent.value_or(1 / window.means[0]));
    if (law) models.push_back({*law, free});
  }
  if (models.size() < 2) return models;
  const double gain = 2 * window.size *
                      (models[1].law.LogLikelihood(window.means) -
                       models[0].law.LogLikelihood(window.means)) /
                      DesignEffect(window, models[0].law, around.multiplicity);
  if (std::abs(gain) > kRivalMisfit)
    models.erase(models.begin() + (gain > 0 ? 0 : 1));
  return models;
}

bool Describes(const NearLaw& law, absl::Span<const Window> windows,
               absl::Span<const double> design_effects) {
  // The score test for the term that was left out.
  const Window& own = windows.back();
  Statistics miss = own.means;
  for (size_t i = 0; i < miss.size(); ++i) miss[i] -= law.means[i];
  const double score =
      own.size * Dot(miss, law.Solve({true, true, true}, miss));
  if (!(score <= kOwnMisfit * design_effects[windows.size() - 1])) return false;
  // The deviance of -log u in each smaller window, where it is nearly
  // exponential.
  for (size_t k = 0; k + 1 < windows.size(); ++k) {
    const std::optional<NearLaw> inner =
        law.Within(windows[k].radius / own.radius);
    if (!inner) return false;
    const double ratio = windows[k].means[0] / inner->means[0];
    const double deviance = 2 * windows[k].size *
                            (ratio - 1 - std::log(ratio)) *
                            Square(inner->means[0]) / inner->covariance[0][0];
    if (!(deviance <= kInnerMisfit * design_effects[k])) return false;
  }
  return true;
}

// Half of a 95% interval, by the larger of the model's variance and the
// chain's.
double HalfWidth(double model_variance, const SumVariance& chain) {
  return std::max(
      StudentQuantile(kInfinity, 0.05) * std::sqrt(model_variance),
      StudentQuantile(chain.freedom, 0.05) * std::sqrt(chain.value));
}

void Widen(Estimate& estimate, const Estimate& rival) {
  estimate.lower = std::min(estimate.lower, rival.lower);
  estimate.upper = std::max(estimate.upper, rival.upper);
}

// The first model's estimate, with an interval that covers the other's too.
template <typename Estimator>
std::optional<Estimate> Cover(const std::vector<Model>& models,
                              Estimator estimator) {
  if (models.empty()) return std::nullopt;
  Estimate cover = estimator(models[0]);
  if (models.size() > 1) Widen(cover, estimator(models[1]));
  return cover;
}

std::optional<Estimate> ExponentIn(const Window& window,
                                   const Surroundings& around) {
  return Cover(
      FitModels(window, std::nullopt, around), [&](const Model& model) {
        const Statistics influence = model.law.Solve(model.free, {1, 0, 0});
        const double a = model.law.exponent();
        // In logarithms, since the error grows with the exponent.
        const double reach =
            HalfWidth(influence[0] * around.multiplicity / window.size,
                      window.VarianceOf(influence)) /
            a;
        return Estimate{a, a * std::exp(-reach), a * std::exp(reach)};
      });
}

}  // namespace

std::optional<ExponentFit> FitExponent(absl::Span<const Window> windows,
                                       const Surroundings& around) {
  std::vector<double> design_effects;
  for (const Window& window : windows) {
    const std::optional<NearLaw> power =
        NearLaw::Of({-1 / window.means[0], 0, 0});
    if (!power) return std::nullopt;
    design_effects.push_back(DesignEffect(window, *power, around.multiplicity));
  }
  size_t count = windows.size();
  for (; count > 0; --count) {
    const std::vector<Model> models =
        FitModels(windows[count - 1], std::nullopt, around);
    const auto describes = [&](const Model& model) {
      return Describes(model.law, windows.first(count), design_effects);
    };
    if (std::ranges::any_of(models, describes)) break;
  }
  if (count == 0) return std::nullopt;
  const size_t back = count == windows.size() ? 0 : kStepsBack;
  const size_t chosen = count - 1 - std::min(count - 1, back);
  std::optional<Estimate> exponent = ExponentIn(windows[chosen], around);
  if (!exponent) return std::nullopt;
  // The next smaller window shows what bias is left.
  if (const auto inner =
          ExponentIn(windows[std::max<size_t>(chosen, 1) - 1], around)) {
    Widen(*exponent, *inner);
  }
  return ExponentFit{*exponent, chosen};
}

std::optional<Estimate> FitLogConstant(const Window& window, double exponent,
                                       const Surroundings& around) {
  return Cover(FitModels(window, exponent, around), [&](const Model& model) {
    const double value = std::log(window.share / exponent) -
                         model.law.log_normaliser -
                         exponent * std::log(window.radius);
    const Statistics influence = model.law.Solve(model.free, model.law.means);
    const double variance = 1 - window.share + Dot(influence, model.law.means);
    const double reach = HalfWidth(variance * around.multiplicity / window.size,
                                   window.VarianceOf(influence, -1));
    return Estimate{value, value - reach, value + reach};
  });
}

}  // namespace localmass::core
