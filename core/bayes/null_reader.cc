#include "core/bayes/null_reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/bayes/draws_reading.h"
#include "core/bayes/law_reading.h"
#include "core/bayes/model_reading.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/posterior/components.h"
#include "core/posterior/posterior_law.h"
#include "localmass/core/log_density.h"

namespace localmass::core {
namespace {

// Of each integral, unless a tolerance is given. A factor is made of at most
// four, and two normalisers.
constexpr double kUsualToleranceOfIntegral = 4e-3;
// Of a logarithm. Sampling that is so far off does not know its own error.
constexpr double kMostErrorOfIntegrals = 0.5;

absl::StatusOr<Measure> SimplestForm(const Measure& measure,
                                     const Context& context) {
  if (As<DerivedNode>(measure)) return ForMarginals(measure, context);
  const PosteriorLaw* posterior = AsPosterior(measure);
  if (posterior && posterior->form().closed_form)
    return *posterior->form().closed_form;
  return measure;
}

// A matrix in single precision leaves this much error in a coordinate's scale.
double ErrorOfScale(const Measure& measure) {
  const auto* gaussian = As<GaussianNode>(measure);
  return gaussian && !measure.node().warnings.empty() ? gaussian->relative_error
                                                      : 0;
}

absl::StatusOr<NullReading> ReadCoordinateLaw(const Measure& measure,
                                              int64_t coordinate,
                                              const NullHypothesis& null,
                                              Work& work) {
  double error = ErrorOfScale(measure);
  if (error > 0) {
    const GaussianNode& node = *As<GaussianNode>(measure);
    const double distance =
        std::abs(null.center - Broadcast(node.mean)[coordinate]) + null.radius;
    const double scale = node.ScaleOf(coordinate);
    if (scale > 0) error *= 1 + Square(distance / scale);
  }
  return ReadLaw(CoordinateLaw(measure, coordinate), null, error, work);
}

constexpr char kUntrustedIntegral[] =
    "A few sampled points carry most of an integral, so it cannot be trusted. "
    "If the model is hierarchical, try its non-centred form.";

bool HasUntrustedNormaliser(const Measure& measure) {
  const Context context;
  Work work(context);
  WarnOfPosteriors(measure, work);
  return work.HasWarned("HEAVY_WEIGHTS") ||
         NormaliserError(measure) > kMostErrorOfIntegrals;
}

absl::Status Absorb(Work& part, Work& whole) {
  for (const auto& [code, message] : part.TakeWarnings())
    whole.Warn(code, message);
  return whole.Spend(part.spent());
}

}  // namespace

absl::StatusOr<NullReader> NullReader::Of(const Measure& measure,
                                          const std::string& field,
                                          uint64_t seed, int64_t tests,
                                          Work& work) {
  Context context = work.context();
  context.seed = seed;
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(measure, context));
  WarnOfPosteriors(measure, work, /*jointly=*/false);
  LOCALMASS_ASSIGN_OR_RETURN(const Measure form,
                             SimplestForm(measure, context));
  WarnOfPosteriors(form, work, /*jointly=*/false);
  NullReader reader(form, seed);
  if (As<ModelNode>(form)) {
    reader.kind_ = kModel;
  } else if (As<DrawsNode>(form)) {
    reader.kind_ = kDraws;
  } else if (!CheckCoordinateLaws(field, form).ok()) {
    reader.kind_ = kSampled;
    auto components = ComponentsOf(form, work);
    if (!components.ok()) return Within(field, components.status());
    reader.sampled_ = {
        *std::move(components), NormaliserError(form),
        Goal::Of(context, 0.5, 0.1 / static_cast<double>(tests))};
    if (!context.relative_tolerance)
      reader.sampled_.goal.tolerance = kUsualToleranceOfIntegral;
  }
  return reader;
}

absl::StatusOr<NullReading> NullReader::Read(int64_t coordinate,
                                             const NullHypothesis& null,
                                             const NullReading* prior,
                                             Work& work) {
  if (measure_.dimension() == 1) coordinate = 0;
  if (kind_ == kLaw) return ReadCoordinateLaw(measure_, coordinate, null, work);
  if (kind_ == kDraws) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Measure draws, Marginal(measure_, {coordinate}, work.context()));
    return ReadDraws(draws, null, prior, work);
  }
  Context context = work.context();
  context.seed = seed_;
  Work own(context);
  absl::StatusOr<NullReading> reading =
      kind_ == kModel ? ReadModel(coordinate, null, prior, own)
                      : ReadByIntegrals(coordinate, null, own);
  if (reading.ok()) LOCALMASS_RETURN_IF_ERROR(Absorb(own, work));
  return reading;
}

absl::StatusOr<NullReading> NullReader::ReadByIntegrals(
    int64_t coordinate, const NullHypothesis& null, Work& work) const {
  if (HasUntrustedNormaliser(measure_))
    return NullReading::Unknown(kUntrustedIntegral);
  absl::StatusOr<NullReading> reading =
      ReadSampled(sampled_, coordinate, null, work);
  // A model that fails under one null still answers for the others. A refusal
  // without a field is the budget's.
  if (absl::IsUnimplemented(reading.status()) ||
      !FieldOf(reading.status()).empty()) {
    return NullReading::Unknown(
        absl::StrCat("The model cannot be integrated under the null: ",
                     reading.status().message(), "."));
  }
  if (!reading.ok() || reading->IsUnknown()) return reading;
  if (work.HasWarned("HEAVY_WEIGHTS") ||
      reading->weight.log_upper - reading->weight.log_lower >
          2 * kMostErrorOfIntegrals) {
    return NullReading::Unknown(kUntrustedIntegral);
  }
  return reading;
}

absl::StatusOr<NullReading> NullReader::ReadModel(int64_t coordinate,
                                                  const NullHypothesis& null,
                                                  const NullReading* prior,
                                                  Work& work) {
  const ModelNode& node = *As<ModelNode>(measure_);
  const auto& mapping = node.model->mapping;
  const bool is_transformed =
      node.quantities ||
      (mapping && node.columns[coordinate] >= mapping->parameters);
  if (is_transformed && measure_.dimension() > 1) {
    if (!shared_run_) {
      LOCALMASS_ASSIGN_OR_RETURN(
          shared_run_, FindStandIn(measure_, {.needs_draws = true}, work));
    }
    has_used_draws_ = true;
    return ReadStandIn(*shared_run_, coordinate, null, prior, work);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Measure parameter,
                             Marginal(measure_, {coordinate}, work.context()));
  LOCALMASS_ASSIGN_OR_RETURN(const StandIn stand_in,
                             FindStandIn(parameter, QuestionAbout(null), work));
  (stand_in.IsSliced() ? has_used_slices_ : has_used_draws_) = true;
  return ReadStandIn(stand_in, 0, null, prior, work);
}

std::string NullReader::Method() const {
  switch (kind_) {
    case kLaw:
      return "closed forms or quadrature";
    case kDraws:
      return "its draws";
    case kSampled:
      return "importance sampling of the model under each hypothesis";
    case kModel:
      break;
  }
  return absl::StrCat(!has_used_draws_   ? "slices"
                      : has_used_slices_ ? "slices and corrected draws"
                                         : "corrected draws",
                      " of the model, assuming no mode that the search did "
                      "not see");
}

}  // namespace localmass::core
