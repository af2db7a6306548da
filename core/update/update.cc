#include "core/update/update.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/numerics/sobol.h"
#include "core/sampling/importance.h"
#include "core/update/conjugate.h"
#include "core/update/line_update.h"
#include "core/update/properness.h"

namespace localmass::core {
namespace {

// No data give a likelihood this large, and no digit of a mass would survive
// it.
constexpr double kLargestLogNormaliser = 1e15;

uint64_t SeedOf(const Work& work) { return MixSeed(work.context().seed, 0); }

absl::Status UpdateBySampling(Update& update, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Term> terms, PriorTerms(update, work));
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Piece> pieces,
                             FitPosterior(std::move(terms), update, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::vector<Scaled> totals,
      Integrate(StrataOf(pieces, work), Goal::Of(work.context(), 0.7, 0.5),
                ~SeedOf(work), work));
  // An earlier posterior's normaliser cancels, unless it weighs only a part.
  const double inherited =
      As<PosteriorNode>(update.prior) ? 0 : 2 * NormaliserError(update.prior);
  update.log_normaliser = {totals[0].Log(),
                           LogError(totals[0].RelativeError()) + inherited};
  update.pieces = std::make_shared<const std::vector<Piece>>(std::move(pieces));
  return absl::OkStatus();
}

// The methods, in order of preference.
absl::Status FindNormaliser(Update& update, Work& work) {
  const bool on_line = update.prior.dimension() == 1;
  LOCALMASS_RETURN_IF_ERROR(UpdateIfConjugate(update, work));
  if (!update.closed_form) {
    return on_line ? UpdateOnLine(update, work)
                   : UpdateBySampling(update, work);
  }
  if (on_line) update.law = CoordinateLaw(*update.closed_form, 0);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Update> CheckedUpdate(const Measure& prior,
                                     std::vector<Factor> factors, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(DepthAbove("prior", {&prior, 1}).status());
  LOCALMASS_ASSIGN_OR_RETURN(
      const int64_t dimension,
      Likelihood::DimensionOf(factors, prior.dimension()));
  const absl::StatusOr<Measure> stretched = WithDimension(prior, dimension);
  if (!stretched.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("prior has dimension 1 and cannot stretch; it must have "
                     "the factors', which is ",
                     dimension));
  }
  Update update{.prior = *stretched};
  LOCALMASS_ASSIGN_OR_RETURN(
      update.likelihood, Likelihood::Of(std::move(factors), dimension, work));
  LOCALMASS_RETURN_IF_ERROR(CheckProperness(update, work));
  WarnOfPosteriors(update.prior, work);
  return update;
}

absl::Status Normalise(Update& update, Work& work) {
  LOCALMASS_RETURN_IF_ERROR(FindNormaliser(update, work));
  if (!(update.log_normaliser.value < kLargestLogNormaliser)) {
    return Improper("its density grows without bound");
  }
  if (update.log_normaliser.value < kLogFloor / 10) {
    return absl::InvalidArgumentError(
        "factors leave no mass that could be found: the likelihood is 0 "
        "wherever the prior was tried, so there is nothing to normalise. A "
        "value outside a density's support, such as a negative one for "
        "gamma_lpdf, does that");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Term>> PriorTerms(const Update& update, Work& work) {
  absl::StatusOr<std::vector<Term>> terms = TermsOf(update.prior, work);
  if (!terms.ok()) {
    return absl::Status(terms.status().code(),
                        absl::StrCat("prior: ", terms.status().message()));
  }
  for (Term& term : *terms) term.modes.clear();  // The likelihood moves them.
  return terms;
}

absl::StatusOr<std::vector<Piece>> FitPosterior(std::vector<Term> terms,
                                                const Update& update,
                                                Work& work) {
  for (Term& term : terms) term.weighings.push_back({0, update.likelihood});
  // Offsets from a pole reach far nearer to it than places do.
  const auto& power_logs = update.likelihood->power_logs;
  const auto sharpest = std::ranges::min_element(
      power_logs, {}, &Likelihood::NamedPowerLog::power);
  const Broadcast origin =
      sharpest == power_logs.end() ? Broadcast() : Broadcast(sharpest->center);
  return FitPieces(terms, origin, kInfinity, Norm::kEuclidean, SeedOf(work),
                   work);
}

}  // namespace localmass::core
