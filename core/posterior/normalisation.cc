#include "core/posterior/normalisation.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/inference/importance.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/structure.h"
#include "core/numerics/sobol.h"
#include "core/posterior/components.h"
#include "core/posterior/conjugate.h"
#include "core/posterior/on_line.h"

namespace localmass::core {
namespace {

// No data give a likelihood this large, and no digit of a mass would survive
// it.
constexpr double kLargestLogNormaliser = 1e15;

uint64_t SeedOf(const Work& work) { return MixSeed(work.context().seed, 0); }

absl::StatusOr<PosteriorForm> FormBySampling(
    const PosteriorDefinition& posterior, Work& work) {
  PosteriorForm form;
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Component> components,
                             PriorComponents(posterior, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      form.samplers, FitPosterior(std::move(components), posterior, work));
  // The normaliser and a ball each get 0.7 of the tolerance, which add in
  // squares.
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Scaled> totals,
      Integrate(StrataOf(form.samplers, work),
                Goal::Of(work.context(), 0.7, 0.5), ~SeedOf(work), work));
  // An earlier posterior's normaliser cancels, unless it weighs only a part.
  const double inherited = As<PosteriorNode>(posterior.prior)
                               ? 0
                               : 2 * NormaliserError(posterior.prior);
  form.log_normaliser = {totals[0].Log(),
                         LogError(totals[0].RelativeError()) + inherited};
  return form;
}

absl::StatusOr<PosteriorForm> FormByFirstMethod(
    const PosteriorDefinition& posterior, Work& work) {
  const bool on_line = posterior.prior.dimension() == 1;
  LOCALMASS_ASSIGN_OR_RETURN(PosteriorForm form,
                             ConjugateForm(posterior, work));
  if (!form.closed_form)
    return on_line ? FormOnLine(posterior, work)
                   : FormBySampling(posterior, work);
  if (on_line) form.line = CoordinateLaw(*form.closed_form, 0);
  return form;
}

}  // namespace

absl::StatusOr<PosteriorDefinition> DefinePosterior(const Measure& prior,
                                                    std::vector<Factor> factors,
                                                    Work& work) {
  LOCALMASS_RETURN_IF_ERROR(DepthAbove("prior", {&prior, 1}).status());
  LOCALMASS_ASSIGN_OR_RETURN(
      const int64_t dimension,
      Likelihood::DimensionOf(factors, prior.dimension()));
  const absl::StatusOr<Measure> stretched = WithDimension(prior, dimension);
  if (!stretched.ok()) {
    return FieldError("prior",
                      " has dimension 1 and cannot stretch; it must have "
                      "the factors', which is ",
                      dimension);
  }
  LOCALMASS_ASSIGN_OR_RETURN(Measure dense,
                             WithDenseGaussians(*stretched, "a prior", work));
  PosteriorDefinition posterior{std::move(dense)};
  LOCALMASS_ASSIGN_OR_RETURN(
      posterior.likelihood,
      Likelihood::Of(std::move(factors), dimension, work));
  return posterior;
}

absl::StatusOr<PosteriorForm> FindForm(const PosteriorDefinition& posterior,
                                       Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(PosteriorForm form,
                             FormByFirstMethod(posterior, work));
  if (!(form.log_normaliser.value < kLargestLogNormaliser)) {
    return Improper("its density grows without bound");
  }
  if (form.log_normaliser.value < kLogFloor / 10) {
    return FieldError(
        "factors",
        " leave no mass that could be found: the likelihood is 0 "
        "wherever the prior was tried, so there is nothing to normalise. A "
        "value outside a density's support, such as a negative one for "
        "gamma_lpdf, does that");
  }
  return form;
}

absl::StatusOr<std::vector<Component>> PriorComponents(
    const PosteriorDefinition& posterior, Work& work) {
  absl::StatusOr<std::vector<Component>> components =
      ComponentsOf(posterior.prior, work);
  if (!components.ok()) return Within("prior", components.status());
  for (Component& component : *components)
    component.modes.clear();  // The likelihood moves them.
  return components;
}

absl::StatusOr<std::vector<FittedSampler>> FitPosterior(
    std::vector<Component> components, const PosteriorDefinition& posterior,
    Work& work) {
  for (Component& component : components)
    component.likelihoods.push_back({0, posterior.likelihood});
  // Offsets from a pole reach far nearer to it than places do.
  const auto& power_logs = posterior.likelihood->power_logs;
  const auto sharpest = std::ranges::min_element(
      power_logs, {}, &Likelihood::NamedPowerLog::power);
  const Broadcast origin =
      sharpest == power_logs.end() ? Broadcast() : Broadcast(sharpest->center);
  return FitSamplers(components, {origin}, SeedOf(work), work);
}

}  // namespace localmass::core
