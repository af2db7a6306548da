// With the radius as the unit and L the Laplace transform of the squared
// distance, the mass is the integral of exp(g(s)) / (2 pi i) up a line right of
// 0, where g(s) = s - log s + log L(s). Left of 0, the same integral is minus
// the complement. The line is bent into a hyperbola through g's saddle point,
// on which the terms fall quickly and hardly cancel, so the trapezoid rule
// needs a few dozen of them and is accurate relative to the mass.

#include "core/mass/gaussian_contour.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/mass/distance_transform.h"
#include "core/mass/line_mass.h"

namespace localmass::core {
namespace {

constexpr double kFirstStep = 0.1;
constexpr int kLevels = 4;  // Each halves the step.
constexpr size_t kFirstLevelNodes = 80;
// The first step's error can exceed what its own terms suggest. On thousands of
// random balls it stayed below a fifth of this, but for complements, which
// start at the second step. That one's error was rounding alone.
constexpr double kFirstStepError = 1e-11;
constexpr double kMostEnergy = 1e100;
// Below this, the bound on radius / scale has shaped the result.
constexpr double kLeastLogMass = -1e60;
constexpr double kLogUnderflow = -760;

struct Hyperbola {
  double step = 0;
  std::vector<double> real;
  std::vector<double> imag;
};

const Hyperbola& HyperbolaAt(int level) {
  static const auto* const kHyperbolas = [] {
    auto* hyperbolas = new std::array<Hyperbola, kLevels>;
    for (int i = 0; i < kLevels; ++i) {
      Hyperbola& hyperbola = (*hyperbolas)[i];
      hyperbola.step = std::ldexp(kFirstStep, -i);
      for (size_t node = 0; node < kFirstLevelNodes << i; ++node) {
        const double u = static_cast<double>(node) * hyperbola.step;
        hyperbola.real.push_back(-Square(std::sinh(u / 2)));
        hyperbola.imag.push_back(std::sinh(u));
      }
    }
    return hyperbolas;
  }();
  return (*kHyperbolas)[level];
}

struct Saddle {
  double place = 0;
  double curvature = 0;  // g''
};

// Solves g'(s) = 0 between `low` and `high`, to a fraction of the saddle's
// width: any nearby point gives the same integral.
Saddle FindSaddle(LaplaceTransform& transform, double s, double low,
                  double high) {
  for (int iteration = 0;; ++iteration) {
    const TransformSlopes sums = transform.DerivativesAt(s);
    const double inverse = 1 / s;
    const double level = sums.first + inverse;  // 1 - g'
    const double curvature = sums.second + inverse * inverse;
    const double miss = level - 1;
    if (Square(miss) < 0.02 * curvature || std::abs(miss) < 8 * kEpsilon ||
        iteration == 400 || !transform.status().ok()) {
      return {s, curvature};
    }
    (miss > 0 ? low : high) = s;
    // Newton's method on 1 / level, which is nearly linear.
    const double next = s + std::max(level, 0.25) * miss / curvature;
    if (next > low && next < high) {
      s = next;
    } else {
      s = low > 0 ? std::sqrt(low * high) : (low + high) / 2;
    }
  }
}

struct TrapezoidSum {
  double value = 0;
  double step_error = 0;  // Relative.
  double cut_error = 0;   // Relative.
};

// The integral over exp(g(saddle)). Keeps its terms in `rule`, unless null.
TrapezoidSum SumTerms(LaplaceTransform& transform, const Saddle& saddle,
                      const Hyperbola& hyperbola, ContourRule* rule) {
  const double width = 2 / std::sqrt(saddle.curvature);
  // The means that a rule serves grow along the contour.
  const double negligible = rule ? 1e-22 : 1e-13;
  double even = 0;
  double odd = 0;
  double last = 0;
  size_t count = 3 * kKernelLanes;
  for (size_t first = 0; first < hyperbola.real.size();
       first += std::exchange(count, kKernelLanes)) {
    const NodeShape shape{&hyperbola.real[first], &hyperbola.imag[first],
                          count};
    NodeValues values;
    NodeValues::List real;
    NodeValues::List imag;
    transform.Evaluate(shape, width, values);
    FinishTerms(values, shape, width, saddle.place, real.data(), imag.data());
    if (first == 0) imag[0] /= 2;  // The other half belongs to u < 0.
    for (size_t i = 0; i < count; i += 2) {
      even += imag[i];
      odd += imag[i + 1];
    }
    for (size_t i = 0; rule && i < count; ++i) {
      rule->nodes.emplace_back(saddle.place + width * shape.real[i],
                               width * shape.imag[i]);
      rule->weights.emplace_back(real[i], imag[i]);
    }
    // The terms fall ever faster, so the next is below this.
    const auto size = [&](size_t i) {
      return std::abs(real[i]) + std::abs(imag[i]);
    };
    last = size(count - 1);
    if (last < size(count - 2) / 4) last *= 2 * last / size(count - 2);
    if (last < negligible * (even + odd) || !transform.status().ok()) break;
  }
  const double sum = even + odd;
  // Halving the step squares the error, up to a modest factor.
  return {.value = sum * hyperbola.step / std::numbers::pi,
          .step_error = 10 * Square((even - odd) / sum),
          .cut_error = 4 * last / std::abs(sum)};
}

// Normalises the terms to a mean over the ball.
void FinishRule(const LogMass& mass, bool complement, ContourRule& rule) {
  double sum = 0;
  for (const std::complex<double>& weight : rule.weights) sum += weight.imag();
  const double share = complement ? -std::expm1(-mass.value) : 1;
  for (std::complex<double>& weight : rule.weights) weight *= share / sum;
  rule.nodes.emplace_back(0);
  rule.weights.emplace_back(0, 1 - share);
}

LogMass Everything(ContourRule* rule) {
  const LogMass mass{.value = 0};
  if (rule) FinishRule(mass, true, *rule);
  return mass;
}

}  // namespace

absl::Status TooFarFromGaussian() {
  return absl::InvalidArgumentError(
      "balls.center is more than 1e30 standard deviations from a Gaussian, "
      "which is the limit");
}

GaussianContour::GaussianContour(GaussianSpectrum spectrum, bool fine)
    : axes_(spectrum.scales.size()),
      fine_(fine),
      spectrum_(std::move(spectrum)) {
  const size_t padded =
      (axes_ + kKernelLanes - 1) / kKernelLanes * kKernelLanes;
  spectrum_.scales.resize(padded);
  spectrum_.offsets.resize(padded);
}

absl::Status GaussianContour::ForEachRadius(
    size_t count, Work& work,
    absl::FunctionRef<absl::Status(int64_t)> body) const {
  if (axes_ <= DistanceTransform::kChunk) {
    return work.ForEach(
        static_cast<int64_t>(count),
        static_cast<double>(15 + axes_ + 50 * spectrum_.repeated.size()), body);
  }
  // The threads share each radius, so only one needs scratch space at a time.
  // The transform then spends as it goes.
  LOCALMASS_RETURN_IF_ERROR(work.Foresee(static_cast<double>(count) *
                                         static_cast<double>(axes_) / 2));
  for (size_t i = 0; i < count; ++i) {
    LOCALMASS_RETURN_IF_ERROR(body(static_cast<int64_t>(i)));
  }
  return absl::OkStatus();
}

absl::StatusOr<LogMasses> GaussianContour::Masses(
    absl::Span<const double> radii, Work& work) const {
  LogMasses masses(radii.size());
  LOCALMASS_RETURN_IF_ERROR(
      ForEachRadius(radii.size(), work, [&](int64_t i) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(masses[i], Mass(radii[i], work));
        return absl::OkStatus();
      }));
  return masses;
}

absl::StatusOr<LogMass> GaussianContour::Mass(double radius, Work& work,
                                              ContourRule* rule) const {
  const std::optional<RadiusInSupport> inside =
      RadiusWithinSupport(radius, {spectrum_.gap, spectrum_.gap_error}, work);
  if (!inside) return LogMass{};
  if (rule) *rule = {.radius = inside->value};
  if (axes_ == 0 || std::isinf(radius)) return Everything(rule);
  auto rank = static_cast<double>(axes_);
  for (const auto& repeated : spectrum_.repeated) rank += repeated.count;
  DistanceTransform transform(spectrum_, axes_, inside->value, work);
  return InvertTransform(transform, rank, inside->relative_error, fine_, work,
                         rule);
}

std::optional<RadiusInSupport> RadiusWithinSupport(double radius,
                                                   const Distance& gap,
                                                   Work& work) {
  if (gap.value == 0 || std::isinf(radius)) return RadiusInSupport{radius};
  if (std::abs(radius - gap.value) < gap.error) WarnOfBoundary(work);
  if (radius - gap.value <= gap.error) return std::nullopt;
  return RadiusInSupport{
      std::sqrt(radius - gap.value) * std::sqrt(radius + gap.value),
      gap.error / (radius - gap.value) + kEpsilon};
}

absl::StatusOr<LogMass> InvertTransform(LaplaceTransform& transform,
                                        double rank, double radius_error,
                                        bool fine, Work& work,
                                        ContourRule* rule) {
  const AxisSums sums = transform.Scale();
  LOCALMASS_RETURN_IF_ERROR(transform.status());
  if (!(sums.most_energy <= kMostEnergy)) return TooFarFromGaussian();

  const double margin = 1 - sums.mean;
  const bool complement = margin > 0 && Square(margin) > sums.variance;
  Saddle saddle;
  if (complement) {
    const double start =
        std::max(-margin / sums.variance, -sums.least_pole / 2);
    // Chernoff's bound at start / 8, where the variance has at most grown
    // 8-fold.
    if (start * margin / 16 < kLogUnderflow) return Everything(rule);
    saddle = FindSaddle(transform, start, -sums.least_pole, 0);
  } else {
    // The root if every pole were 0, which is an upper bound.
    const double half = (1 + rank / 2) / 2;
    const double high = half + std::sqrt(half * half + sums.pull);
    saddle = FindSaddle(transform, high, 1, high);
  }
  const double fall = transform.TiltTo(saddle.place);
  const double log_peak = saddle.place - fall;
  const double rounding =
      kEpsilon * (8 + 4 * (std::abs(saddle.place) + std::abs(fall)));

  // Where rounding swamps the terms, the saddle point's own estimate is as
  // good.
  TrapezoidSum sum{
      .value = 1 / std::sqrt(2 * std::numbers::pi * saddle.curvature),
      .step_error = 1};
  const bool hopeless = kEpsilon / std::sqrt(saddle.curvature) > 1e-4;
  fine = fine || rule || complement ||
         work.context().relative_tolerance.value_or(1) < 10 * kFirstStepError;
  for (int level = fine ? 1 : 0; level < kLevels && !hopeless; ++level) {
    if (rule) *rule = {.radius = rule->radius};
    sum = SumTerms(transform, saddle, HyperbolaAt(level), rule);
    if (level == 0) sum.step_error = std::max(sum.step_error, kFirstStepError);
    if (sum.step_error <= kFirstStepError + rounding) break;
  }
  LOCALMASS_RETURN_IF_ERROR(transform.status());

  const double log_value =
      log_peak + std::log(sum.value / std::abs(saddle.place));
  if (log_value < kLeastLogMass && !complement) return TooFarFromGaussian();
  const double standard_fall = std::min(
      std::abs(log_value), complement ? kInfinity : rank * sums.most_energy);
  const double error = sum.step_error + sum.cut_error + rounding +
                       2 * std::abs(saddle.place) * radius_error +
                       transform.ErrorOfLogMass(rank, standard_fall);
  const Scaled result = Scaled::FromLog(log_value, error);
  const LogMass mass =
      complement ? LogMass::OfComplement(result) : LogMass::Of(result);
  if (rule) {
    FinishRule(mass, complement, *rule);
    rule->relative_error = hopeless ? kInfinity : error;
  }
  return mass;
}

}  // namespace localmass::core
