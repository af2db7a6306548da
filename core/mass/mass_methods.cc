#include "core/mass/mass_methods.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/inference/importance.h"
#include "core/mass/gaussian_box.h"
#include "core/mass/gaussian_contour.h"
#include "core/mass/gaussian_series.h"
#include "core/mass/line_mass.h"
#include "core/mass/low_rank_mass.h"
#include "core/mass/radial_mass.h"
#include "core/mass/sampled_mass.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/structure.h"
#include "core/posterior/components.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

// The mass of a box is the product of its sides' masses.
void MultiplyInto(LogMass& product, const LogMass& side, double times = 1) {
  product.value += times * side.value;
  product.error += times * side.error;
}

// A smaller error comes from rounding, not from sampling.
constexpr double kLeastSamplingError = 1e-8;

void WarnOfRounding(const PosteriorLaw& posterior, Broadcast center,
                    absl::Span<const double> radii, Work& work) {
  Values point(posterior.definition().likelihood->dimension);
  double resolution = 1e-39;
  for (int64_t j = 0; j < std::ssize(point); ++j) {
    point[j] = center[j];
    resolution = std::max(resolution, 1e-9 * std::abs(point[j]));
  }
  if (std::ranges::min(radii) < resolution &&
      posterior.definition().likelihood->SmoothnessAt(point) ==
          Smoothness::kBroken) {
    work.Warn("FORMULA_ROUNDED",
              "A formula has a zero, a pole or a jump at the center, and "
              "double precision cannot evaluate it within so small a ball. The "
              "interval leaves that error out. Write that part as a power_log "
              "factor, which works at any radius.");
  }
}

}  // namespace

absl::StatusOr<LogMasses> MassSolver::Solve(const Measure& measure,
                                            Broadcast center) {
  const bool box = norm_ == Norm::kMaximum;
  const int64_t dimension = measure.dimension();

  const PosteriorLaw* posterior = AsPosterior(measure);
  if (posterior) WarnOfRounding(*posterior, center, radii_, work_);
  // The methods, in order of preference.
  if (posterior && posterior->form().closed_form) {
    used_.set(kConjugate);
    return Solve(*posterior->form().closed_form, center);
  }
  if (const auto* normal = As<GaussianNode>(measure);
      normal && dimension == 1 && normal->relative_error > 0) {
    return BySpectrum(measure, center);  // It alone allows for the error.
  }
  if (IsCoordinatewise(measure) && (box || dimension == 1)) {
    return ByCoordinate(measure, center);
  }
  if (!box && IsGaussian(measure)) return BySpectrum(measure, center);
  if (!box && IsLowRankGaussian(measure)) return ByLowRank(measure, center);
  if (const auto* mixture = As<MixtureNode>(measure)) {
    return ByComponent(*mixture, center);
  }
  if (const auto* product = As<ProductNode>(measure); product && box) {
    return ByFactor(*product, center);
  }
  if (const auto* radial = As<RadialNode>(measure); radial && !box) {
    return BySphere(*radial, dimension, center);
  }
  if (std::ranges::all_of(radii_, [](double r) { return std::isinf(r); })) {
    return LogMasses(radii_.size(), {.value = 0});
  }
  if (As<LowRankNode>(measure)) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Measure dense,
        WithDenseGaussians(measure, "the maximum norm", work_));
    return Solve(dense, center);
  }
  if (box && As<GaussianNode>(measure)) {
    used_.set(kBox);
    return GaussianBoxMasses(measure, center, radii_, work_);
  }
  if (!box && !posterior && NormaliserError(measure) < kLeastSamplingError) {
    return ByConvolution(measure, center);
  }
  used_.set(kSampling);
  return SampledMasses(measure, center, radii_, norm_, work_);
}

absl::StatusOr<LogMasses> MassSolver::BySpectrum(const Measure& gaussian,
                                                 Broadcast center) {
  GaussianSpectrum spectrum = SpectrumOf(gaussian, center);
  GaussianSeries series(spectrum, fine_ || work_.context().relative_tolerance);
  LogMasses masses(radii_.size());
  std::vector<double> left;  // The radii whose masses are still kLogZero.
  for (size_t k = 0; k < radii_.size(); ++k) {
    const std::optional<LogMass> mass = series.Mass(radii_[k]);
    if (mass) masses[k] = *mass;
    if (!mass) left.push_back(radii_[k]);
  }
  if (left.size() < radii_.size()) {
    used_.set(kSeries);
    LOCALMASS_RETURN_IF_ERROR(work_.Spend(static_cast<double>(
        spectrum.scales.size() + 4 * (radii_.size() - left.size()))));
  }
  if (left.empty()) return masses;
  used_.set(kContour);
  LOCALMASS_ASSIGN_OR_RETURN(
      const LogMasses rest,
      GaussianContour(std::move(spectrum), fine_).Masses(left, work_));
  auto next = rest.begin();
  for (LogMass& mass : masses) {
    if (mass.value == kLogZero) mass = *next++;
  }
  return masses;
}

absl::StatusOr<LogMasses> MassSolver::ByLowRank(const Measure& gaussian,
                                                Broadcast center) {
  const auto by_dense_form = [&]() -> absl::StatusOr<LogMasses> {
    LOCALMASS_ASSIGN_OR_RETURN(const Measure dense,
                               WithDenseGaussians(gaussian, "its mass", work_));
    return BySpectrum(dense, center);
  };
  const bool dense_first = IsQuickerInDenseForm(gaussian);
  if (dense_first) {
    absl::StatusOr<LogMasses> masses = by_dense_form();
    if (!absl::IsUnimplemented(masses.status())) return masses;
  }
  absl::StatusOr<LogMasses> masses =
      LowRankMasses(gaussian, center, radii_, fine_, work_);
  if (absl::IsUnimplemented(masses.status()) && !dense_first) {
    absl::StatusOr<LogMasses> dense = by_dense_form();
    if (!absl::IsUnimplemented(dense.status())) return dense;
  }
  used_.set(kContour).set(kLowRank);
  return masses;
}

absl::Status MassSolver::ListFactors(const Measure& measure, Broadcast center,
                                     std::vector<AlikeFactors>& factors) const {
  const int64_t dimension = measure.dimension();
  Work& work = work_;
  if (const auto* product = As<ProductNode>(measure)) {
    for (size_t i = 0; i < product->factors.size(); ++i) {
      const Measure& factor = product->factors[i];
      LOCALMASS_RETURN_IF_ERROR(ListFactors(
          factor, center.Slice(product->starts[i], factor.dimension()),
          factors));
    }
  } else if (!IsCoordinatewise(measure) || IsGaussian(measure)) {
    factors.push_back({[&measure, center,
                        &work](absl::Span<const double> radii) {
      return MassSolver(radii, Norm::kEuclidean, work).Solve(measure, center);
    }});
  } else {
    const int64_t alike =
        HasOneLaw(measure) && center.IsConstant() ? dimension : 1;
    for (int64_t i = 0; i < dimension && factors.size() <= kMostDistinctFactors;
         i += alike) {
      const auto masses =
          [&measure, center, i,
           &work](absl::Span<const double> radii) -> absl::StatusOr<LogMasses> {
        const LineMeasure line = CoordinateLaw(measure, i);
        LogMasses logs(radii.size());
        for (size_t k = 0; k < radii.size(); ++k) {
          LOCALMASS_RETURN_IF_ERROR(work.Spend(kCostOfLineMass));
          LOCALMASS_ASSIGN_OR_RETURN(logs[k],
                                     LineMass(line, center[i], radii[k], work));
        }
        return logs;
      };
      factors.push_back({masses, alike});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<LogMasses> MassSolver::ByConvolution(const Measure& measure,
                                                    Broadcast center) {
  used_.set(kLattice);
  std::vector<AlikeFactors> factors;
  LOCALMASS_RETURN_IF_ERROR(ListFactors(measure, center, factors));
  if (factors.size() > kMostDistinctFactors ||
      measure.dimension() > kMostConvolvedDimensions) {
    return absl::UnimplementedError(
        absl::StrCat("no method gives the mass of ", Describe(measure),
                     " in the Euclidean norm, past ", kMostDistinctFactors,
                     " different factors or ", kMostConvolvedDimensions,
                     " in all; try the maximum norm"));
  }
  return ProductMasses(factors, radii_, work_);
}

absl::StatusOr<LogMasses> MassSolver::ByCoordinate(const Measure& measure,
                                                   Broadcast center) {
  used_.set(kLine);
  const int64_t dimension = measure.dimension();
  if (dimension > 1) used_.set(kProduct);
  LogMasses masses(radii_.size(), {.value = 0});
  if (HasOneLaw(measure) && center.IsConstant()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMasses sides,
        LineMasses(CoordinateLaw(measure, 0), center[0], radii_, work_));
    for (size_t k = 0; k < sides.size(); ++k) {
      MultiplyInto(masses[k], sides[k], static_cast<double>(dimension));
    }
    return masses;
  }

  // Chunks fix the order of the sums, and their number bounds the memory.
  const int64_t chunks = std::min<int64_t>(dimension, 64);
  std::vector<LogMasses> products(chunks, masses);
  const double cost = kCostOfLineMass * static_cast<double>(radii_.size());
  LOCALMASS_RETURN_IF_ERROR(work_.ForEach(
      chunks,
      cost * static_cast<double>(dimension) / static_cast<double>(chunks),
      [&](int64_t chunk) -> absl::Status {
        for (int64_t i = chunk * dimension / chunks;
             i < (chunk + 1) * dimension / chunks; ++i) {
          const LineMeasure line = CoordinateLaw(measure, i);
          for (size_t k = 0; k < radii_.size(); ++k) {
            LOCALMASS_RETURN_IF_ERROR(work_.Spend(2));
            LOCALMASS_ASSIGN_OR_RETURN(
                const LogMass side,
                LineMass(line, center[i], radii_[k], work_));
            LogMass& product = products[chunk][k];
            MultiplyInto(product, side);
            product.error += kEpsilon / 2 * std::abs(product.value);
          }
        }
        return absl::OkStatus();
      }));
  for (const LogMasses& product : products) {
    for (size_t k = 0; k < radii_.size(); ++k)
      MultiplyInto(masses[k], product[k]);
  }
  return masses;
}

absl::StatusOr<LogMasses> MassSolver::ByFactor(const ProductNode& product,
                                               Broadcast center) {
  used_.set(kProduct);
  LogMasses masses(radii_.size(), {.value = 0});
  int64_t first = 0;
  for (const Measure& factor : product.factors) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMasses sides,
        Solve(factor, center.Slice(first, factor.dimension())));
    for (size_t k = 0; k < radii_.size(); ++k)
      MultiplyInto(masses[k], sides[k]);
    first += factor.dimension();
  }
  return masses;
}

absl::StatusOr<LogMasses> MassSolver::ByComponent(const MixtureNode& mixture,
                                                  Broadcast center) {
  used_.set(kMixture);
  std::vector<MixtureSum> sums(radii_.size());
  for (size_t i = 0; i < mixture.components.size(); ++i) {
    const Measure& component = mixture.components[i];
    // Reading the center costs its length, whatever the component.
    LOCALMASS_RETURN_IF_ERROR(work_.Spend(
        center.IsConstant() ? 1
                            : static_cast<double>(component.dimension()) / 8));
    LOCALMASS_ASSIGN_OR_RETURN(const LogMasses part, Solve(component, center));
    for (size_t k = 0; k < radii_.size(); ++k) {
      sums[k].Add(mixture.log_weights[i], part[k]);
    }
  }
  LogMasses masses(radii_.size());
  std::ranges::transform(sums, masses.begin(), &MixtureSum::Total);
  return masses;
}

absl::StatusOr<LogMasses> MassSolver::BySphere(const RadialNode& radial,
                                               int64_t dimension,
                                               Broadcast center) {
  used_.set(kRadial);
  const Distance distance =
      DistanceBetween(Broadcast(radial.center), center, dimension);
  LogMasses masses(radii_.size());
  LOCALMASS_RETURN_IF_ERROR(work_.ForEach(
      std::ssize(radii_), distance.value == 0 ? 2 : 2000,
      [&](int64_t k) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(
            masses[k],
            RadialMass(radial.profile, dimension, distance, radii_[k], work_));
        return absl::OkStatus();
      }));
  return masses;
}

std::string MassSolver::Methods() const {
  static constexpr std::array<absl::string_view, kMethodCount> kNames = {
      "sum over components",
      "product over coordinates",
      "closed-form tails or quadrature on the line",
      "Ruben's series",
      "saddle-point contour integral",
      "determinant lemma and Woodbury's identity",
      "integral over spheres",
      "tilted convolution of the squared distances",
      "Genz's integral by randomised quasi-Monte Carlo",
      "conjugate update",
      "importance sampling by randomised quasi-Monte Carlo"};
  std::string text;
  for (size_t i = 0; i < kMethodCount; ++i) {
    if (!used_[i]) continue;
    if (!text.empty()) text += "; ";
    text.append(kNames[i].data(), kNames[i].size());
  }
  return text.empty() ? "the whole space" : text;
}

double ToleranceFor(double log_value, const Work& work) {
  // By default, a huge logarithm need only be accurate relative to itself.
  const double size =
      std::isinf(log_value) ? 1 : std::max(1.0, std::abs(log_value));
  return work.context().relative_tolerance.value_or(
      std::max(1e-6 * size, work.sampled() ? kWorstSamplingError : 0));
}

absl::StatusOr<std::vector<BallMass>> ReportMasses(
    absl::Span<const double> radii, const LogMasses& masses, Work& work) {
  std::vector<BallMass> report(radii.size());
  for (size_t k = 0; k < radii.size(); ++k) {
    BallMass& ball = report[k];
    ball.radius = radii[k];
    const double value = masses[k].value;
    ball.log_mass = {value, value, value};
    if (value == kLogZero) {
      if (masses[k].error == kInfinity) ball.log_mass.upper = 0;
      continue;
    }
    if (std::isnan(value) || std::isnan(masses[k].error)) {
      return absl::InternalError(absl::StrCat("the mass at balls.radii[", k,
                                              "] could not be computed"));
    }
    if (value < kLogFloor / 10) {
      return absl::InvalidArgumentError(
          absl::StrCat("balls.center has so little mass near it that the log "
                       "mass at balls.radii[",
                       k, "] is below -1e299, the limit"));
    }
    const double error = masses[k].error - 2 * kEpsilon * value;
    ball.log_mass.lower = value - error;
    ball.log_mass.upper = std::min(value + error, 0.0);
    if (error > ToleranceFor(value, work)) {
      work.Warn("TOLERANCE_NOT_MET",
                "A mass is less accurate than the tolerance asks; its interval "
                "shows by how much.");
    }
    if (k == 0 || masses[k - 1].value == kLogZero) continue;
    const double run = std::log(radii[k]) - std::log(radii[k - 1]);
    // A slope that is mostly the masses' error would only mislead.
    const double rise = value - masses[k - 1].value;
    const double doubt = error + masses[k - 1].error;
    if (std::isfinite(run) && run != 0 &&
        doubt <= (work.sampled() ? 0.05 : 0.01) *
                     std::max(std::abs(run), std::abs(rise))) {
      ball.slope =
          rise / (std::abs(run) < 0.5
                      ? std::log1p((radii[k] - radii[k - 1]) / radii[k - 1])
                      : run);
    }
  }
  return report;
}

}  // namespace localmass::core
