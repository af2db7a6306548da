#include "core/front/far_center.h"

#include <cmath>

#include "core/density/likelihood.h"
#include "core/exec/status_macros.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/gaussian_spectrum.h"
#include "core/prepare/low_rank_view.h"

namespace localmass::core {
namespace {

constexpr double kLogSlight = -13.8;  // One in a million.

bool IsFarFromGaussian(const Measure& gaussian, Broadcast center) {
  double squares = 0;
  // A spectrum would take a fifth of a small call's time.
  if (const auto* normal = As<FamilyNode>(gaussian);
      normal && normal->family == &kNormalFamily &&
      gaussian.dimension() <= 64) {
    const Broadcast loc(normal->parameters[0]);
    const Broadcast scale(normal->parameters[1]);
    for (int64_t i = 0; i < gaussian.dimension(); ++i)
      squares += Square((loc[i] - center[i]) / scale[i]);
  } else if (const auto* low_rank = As<LowRankNode>(gaussian)) {
    squares = SquaredStandardDistance(*low_rank, center);
  } else {
    const GaussianSpectrum spectrum = SpectrumOf(gaussian, center);
    for (size_t k = 0; k < spectrum.scales.size(); ++k) {
      squares += Square(spectrum.offsets[k] / spectrum.scales[k]);
    }
  }
  return std::sqrt(squares) > std::sqrt(gaussian.dimension()) + 5;
}

// Whether the data leave the center a slight share of the prior's density.
absl::StatusOr<bool> IsRuledOut(const PosteriorLaw& posterior,
                                const Values& center, Work& work) {
  const Likelihood& likelihood = *posterior.definition().likelihood;
  if (!likelihood.power_logs.empty()) return false;
  LOCALMASS_RETURN_IF_ERROR(work.Spend(2 * likelihood.Cost()));
  Values point = center;
  point.resize(likelihood.dimension, Broadcast(center)[0]);
  const Values zeros(point.size());
  double log = 0;
  likelihood.AddValuesOrZero({point, zeros.data(), 1}, log);
  // A zero of the likelihood is more likely what the caller came to study.
  return log > kLogZero &&
         log < posterior.form().log_normaliser.value + kLogSlight;
}

}  // namespace

absl::Status WarnIfFarFromMass(const Measure& target, const Values& center,
                               double log_mass, Work& work) {
  if (log_mass > kLogSlight) return absl::OkStatus();
  bool far = (IsGaussian(target) || As<LowRankNode>(target)) &&
             IsFarFromGaussian(target, Broadcast(center));
  if (const PosteriorLaw* posterior = AsPosterior(target)) {
    LOCALMASS_ASSIGN_OR_RETURN(far, IsRuledOut(*posterior, center, work));
  }
  if (far) {
    work.Warn("FAR_FROM_MASS",
              "The center is far from where the measure's mass lies, so a ball "
              "there holds almost no mass. To study the bulk of the measure, "
              "center the ball on its mode.");
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
