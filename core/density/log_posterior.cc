#include "core/density/log_posterior.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/density/singularities.h"
#include "core/exec/status_macros.h"

namespace localmass::core {

LogPosterior::LogPosterior(size_t dimension, std::vector<Component> prior,
                           const Likelihoods& likelihoods)
    : PointwiseLogDensity(dimension) {
  if (prior.size() == 1) shared_.likelihoods.swap(prior[0].likelihoods);
  for (const auto& likelihood : likelihoods)
    shared_.likelihoods.push_back({0, likelihood});
  prior.push_back(shared_);
  singularities_ = SingularitiesOf(prior);
  traits_.cost = 30;
  traits_.cost_of_derivatives = 0;
  DensityTraits own;
  for (const Component& component : prior) {
    const auto d = static_cast<double>(component.coordinates.size());
    component.Declare(own = {});
    traits_.cost += 3 * d + d * d / 20 + 2 * own.cost;
    traits_.cost_of_derivatives +=
        50 * d + d * d * d / 20 + own.cost_of_derivatives;
    traits_.summands += own.summands;
  }
  traits_.has_known_form = own.has_known_form;
  prior.pop_back();
  prior_ = std::make_shared<const std::vector<Component>>(std::move(prior));
}

LogPosterior LogPosterior::OfLikelihoods(const Likelihoods& likelihoods) {
  Component flat;
  flat.coordinates.resize(likelihoods[0]->dimension);
  return {flat.coordinates.size(), {flat}, likelihoods};
}

absl::StatusOr<double> LogPosterior::ValueAt(absl::Span<const double> point,
                                             Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(traits_.cost));
  const Values place(point.begin(), point.end());
  double log_prior = kLogZero;
  for (const Component& component : *prior_) {
    log_prior = LogAddExp(log_prior, component.LogDensityAt(place, 0));
  }
  return log_prior == kLogZero
             ? kLogZero
             : log_prior + shared_.LogDensityAt(place, barrier_);
}

absl::StatusOr<Derivatives> LogPosterior::Differentiate(
    absl::Span<const double> point, DerivativeOrder order, Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(traits_.cost_of_derivatives));
  const Values place(point.begin(), point.end());
  const std::vector<Component>& prior = *prior_;
  Values logs;
  double total = kLogZero;
  for (const Component& component : prior) {
    total =
        LogAddExp(total, logs.emplace_back(component.LogDensityAt(place, 0)));
  }
  // The log of a sum has its terms' mean curvature, plus their slopes'
  // variance.
  Derivatives sum(place.size(), order);
  std::vector<std::pair<double, Values>> gradients;
  for (size_t k = 0; k < prior.size(); ++k) {
    const double share = std::exp(logs[k] - total);
    if (!(share > 0)) continue;
    Derivatives own = prior[k].Differentiate(place, 0, order);
    sum.Add(own, share);
    if (prior.size() > 1)
      gradients.emplace_back(share, std::move(own.gradient));
  }
  Derivatives deviation(place.size(), DerivativeOrder::kFirst);
  for (const auto& [share, gradient] : gradients) {
    std::ranges::transform(gradient, sum.gradient, deviation.gradient.begin(),
                           std::minus());
    sum.AddComposition({.second = share}, deviation);
  }
  sum.Add(shared_.Differentiate(place, barrier_, order));
  return sum;
}

double LogPosterior::MarginAt(const Values& point) const {
  double least = kInfinity;
  for (const auto& [first, likelihood] : shared_.likelihoods) {
    const auto own =
        absl::MakeSpan(point).subspan(first, likelihood->dimension);
    for (const Wall& wall : likelihood->walls) {
      if (wall.IsHard()) least = std::min(least, wall.MarginAt(own));
    }
  }
  return least;
}

}  // namespace localmass::core
