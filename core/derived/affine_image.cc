#include "core/derived/affine_image.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/exec/status_macros.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/prepare/gaussian_form.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

void GatherWarnings(const Measure& measure, std::vector<Warning>& warnings) {
  const std::vector<Warning>& own = measure.node().warnings;
  warnings.insert(warnings.end(), own.begin(), own.end());
  for (const Measure& part : PartsOf(measure)) GatherWarnings(part, warnings);
}

absl::StatusOr<Measure> ImageOfGaussian(const Measure& gaussian,
                                        absl::Span<const AffineForm> forms,
                                        Work& work) {
  // Of its terms: a sum that is smaller is their rounding, as where a singular
  // Gaussian holds a contrast fixed.
  constexpr double kRoundingOfSum = 64 * kEpsilon;
  const bool has_basis = !IsAligned(gaussian);
  LOCALMASS_ASSIGN_OR_RETURN(const GaussianForm form,
                             FormOf(gaussian, has_basis));
  const Eigen::Index rank = std::max<Eigen::Index>(form.scales.size(), 1);
  Values mean;
  Matrix factor{std::ssize(forms), rank};
  double relative_error = form.relative_error;
  for (const AffineForm& affine : forms) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(
        static_cast<double>(rank) *
        static_cast<double>(has_basis ? affine.weights.size() : 1) / 10));
    long double center = affine.offset;
    Eigen::ArrayXd row = Eigen::ArrayXd::Zero(rank);
    double terms = 0;
    for (const auto& [coordinate, weight] : affine.weights) {
      center += static_cast<long double>(weight) * form.mean[coordinate];
      if (!has_basis) {
        row[coordinate] = weight * form.scales[coordinate];
      } else if (form.scales.size() > 0) {
        const Eigen::ArrayXd term =
            weight * form.basis.row(coordinate).transpose().array() *
            form.scales.array();
        row += term;
        terms += term.matrix().stableNorm();
      }
    }
    const double length = row.matrix().stableNorm();
    if (length <= kRoundingOfSum * terms) {
      row.setZero();
    } else if (terms > 0) {
      relative_error = std::max(
          relative_error, form.relative_error + kEpsilon * terms / length);
    }
    mean.push_back(static_cast<double>(center));
    factor.values.insert(factor.values.end(), row.begin(), row.end());
  }
  std::vector<Warning> warnings;
  GatherWarnings(gaussian, warnings);
  LOCALMASS_ASSIGN_OR_RETURN(
      Measure image,
      RoundedGaussian(mean, factor, relative_error, work.context()));
  if (const auto* normal = As<FamilyNode>(image);
      normal && forms.size() == 1 && !warnings.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        image, RoundedNormal(std::move(mean), normal->parameters[1][0],
                             relative_error));
  }
  return WithWarningsOfInput(image, warnings);
}

}  // namespace

bool HasAffineImage(const Measure& measure) {
  const auto* mixture = As<MixtureNode>(measure);
  return mixture ? std::ranges::all_of(mixture->components, HasAffineImage)
                 : IsGaussian(measure);
}

absl::StatusOr<Measure> AffineImage(const Measure& measure,
                                    absl::Span<const AffineForm> forms,
                                    Work& work) {
  const auto* mixture = As<MixtureNode>(measure);
  if (mixture == nullptr) return ImageOfGaussian(measure, forms, work);
  MixtureNode image = *mixture;
  for (Measure& component : image.components) {
    LOCALMASS_ASSIGN_OR_RETURN(component, AffineImage(component, forms, work));
  }
  // The warning is about the source's coordinates, however many the image has.
  image.stretched = false;
  std::vector<Warning> warnings;
  if (const auto shared = SharedComponentWarning(measure))
    warnings.push_back(*shared);
  return MakeMeasure({.dimension = std::ssize(forms),
                      .depth = measure.node().depth,
                      .kind = std::move(image),
                      .warnings = std::move(warnings)});
}

}  // namespace localmass::core
