#include "core/posterior/posterior_law.h"

#include <utility>

#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/inference/independent_draws.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/structure.h"
#include "core/posterior/components.h"
#include "core/posterior/normalisation.h"
#include "core/posterior/properness.h"

namespace localmass::core {

PosteriorLaw::PosteriorLaw(PosteriorDefinition definition,
                           const Context& context, std::string path)
    : definition_(std::move(definition)),
      accuracy_(context),
      path_(std::move(path)) {
  // These two may not outlive the caller.
  accuracy_.pool = nullptr;
  accuracy_.interrupt = nullptr;
}

absl::Status PosteriorLaw::Normalise(const Context& context) const {
  const std::lock_guard lock(mutex_);
  if (form_) return absl::OkStatus();
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(definition_.prior, context));
  Context own = accuracy_;
  own.pool = context.pool;
  own.interrupt = context.interrupt;
  Work work(own);
  LOCALMASS_RETURN_IF_ERROR(Placed(CheckProperness(definition_, work)));
  WarnOfPosteriors(definition_.prior, work);
  absl::StatusOr<PosteriorForm> form = FindForm(definition_, work);
  if (!form.ok()) return Placed(form.status());
  form->warnings = work.TakeWarnings();
  form_ = *std::move(form);
  return absl::OkStatus();
}

absl::StatusOr<Measure> PosteriorLaw::ForMarginals(
    const Context& context) const {
  if (form().closed_form)
    return WithWarningsOfInput(*form().closed_form, form().warnings);
  absl::StatusOr<Measure> draws =
      IndependentDraws(form().samplers, form().warnings, context);
  return draws.ok() ? draws : Placed(draws.status());
}

absl::Status PosteriorLaw::Placed(const absl::Status& status) const {
  return path_.empty() ? status : Within(path_, status);
}

}  // namespace localmass::core
