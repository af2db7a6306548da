#include "core/coordinates/by_law.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/coordinates/cost.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/mass/mass_methods.h"
#include "core/measure/structure.h"
#include "core/numerics/interval_kernels.h"

namespace localmass::core {
namespace {

constexpr auto kCoordinatesInBlock =
    static_cast<int64_t>(NormalIntervals::kMost);

// The node of a measure whose laws are normal, or atoms where the scale is 0.
const FamilyNode* AsNormals(const Measure& measure) {
  const auto* node = As<FamilyNode>(measure);
  const bool is_normal =
      node != nullptr &&
      (node->family == &kNormalFamily || node->family == &kNormalOrAtomFamily);
  return is_normal ? node : nullptr;
}

// log(spike * [the ball holds 0] + (1 - spike) * exp(log_slab))
double WithSpike(double spike, bool holds_zero, double log_slab) {
  if (spike == 0) return log_slab;
  if (!holds_zero) return std::log1p(-spike) + log_slab;
  const double outside = (spike - 1) * std::expm1(log_slab);
  return outside < 0.5
             ? std::log1p(-outside)
             : LogAddExp(std::log(spike), std::log1p(-spike) + log_slab);
}

// Whether rounding the input could not move a point across a ball's boundary.
bool IsClearOfBoundary(double location, double center, double radius) {
  return std::abs(std::abs(location - center) - radius) >
         4 * kEpsilon * (std::abs(location) + std::abs(center) + radius);
}

// In small pages, a long list takes as long to map as its masses take to work
// out.
Values ZerosInHugePages(size_t count) {
  constexpr size_t kHugePage = 2 << 20;
  Values zeros;
  zeros.reserve(count);
  void* start = zeros.data();
  size_t bytes = count * sizeof(double);
  if (std::align(kHugePage, 4 * kHugePage, start, bytes) != nullptr)
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  zeros.resize(count);
  return zeros;
}

// No log mass is +infinity, so only a NaN makes their sum one.
bool HasNan(absl::Span<const double> log_masses) {
  return std::isnan(std::reduce(log_masses.begin(), log_masses.end()));
}

// Works out the masses of some consecutive coordinates, radius after radius.
class BlockOfLaws {
 public:
  BlockOfLaws(absl::Span<const double> radii, Work& work)
      : radii_(radii), work_(work) {}

  // `center` and `log_masses` start at the coordinate `first`.
  absl::Status Fill(const Measure& measure, int64_t first, Broadcast center,
                    absl::Span<double> log_masses) {
    if (const auto* product = As<ProductNode>(measure))
      return FillFactors(*product, first, center, log_masses);
    // The kernel leaves NaN for what it does not serve.
    if (!FillNormals(measure, first, center, log_masses))
      std::ranges::fill(log_masses, NAN);
    if (!HasNan(log_masses)) return absl::OkStatus();
    for (int64_t i = 0; i < CountOf(log_masses); ++i) {
      const absl::Span<double> own = OfCoordinates(log_masses, i, 1);
      if (!HasNan(own)) continue;
      LOCALMASS_RETURN_IF_ERROR(
          FillOne(CoordinateLaw(measure, first + i), center[i], own));
    }
    return absl::OkStatus();
  }

  double log_error() const { return log_error_; }

 private:
  int64_t CountOf(absl::Span<double> log_masses) const {
    return std::ssize(log_masses) / std::ssize(radii_);
  }
  absl::Span<double> OfCoordinates(absl::Span<double> log_masses, int64_t first,
                                   int64_t count) const {
    return log_masses.subspan(first * radii_.size(), count * radii_.size());
  }

  absl::Status FillFactors(const ProductNode& product, int64_t first,
                           Broadcast center, absl::Span<double> log_masses) {
    for (int64_t done = 0; done < CountOf(log_masses);) {
      const size_t k = product.FactorOf(first + done);
      const int64_t start = first + done - product.starts[k];
      const int64_t count = std::min(product.factors[k].dimension() - start,
                                     CountOf(log_masses) - done);
      LOCALMASS_RETURN_IF_ERROR(Fill(product.factors[k], start,
                                     center.Slice(done, count),
                                     OfCoordinates(log_masses, done, count)));
      done += count;
    }
    return absl::OkStatus();
  }

  // Returns whether the laws are normal, but for atoms and spikes.
  bool FillNormals(const Measure& measure, int64_t first, Broadcast center,
                   absl::Span<double> log_masses) {
    const auto* spiked = As<SpikeAndSlabNode>(measure);
    const FamilyNode* normals = AsNormals(spiked ? spiked->slab : measure);
    if (normals == nullptr) return false;
    laws_.count = CountOf(log_masses);
    const int64_t count = CountOf(log_masses);
    Copy(Broadcast(normals->parameters[0]).Slice(first, count), laws_.locs);
    Copy(Broadcast(normals->parameters[1]).Slice(first, count), laws_.scales);
    Copy(center, laws_.centers);
    NormalIntervals::List found;
    const size_t stride = radii_.size();
    for (size_t k = 0; k < stride; ++k) {
      LogIntervalMasses(laws_, radii_[k], found);
      if (normals->family != &kNormalFamily) PlaceAtoms(radii_[k], found);
      if (spiked != nullptr)
        AddSpikes(Broadcast(spiked->spike_weight).Slice(first, count),
                  radii_[k], found);
      for (int64_t i = 0; i < count; ++i) log_masses[i * stride + k] = found[i];
    }
    log_error_ = std::max(log_error_, kLogErrorOfIntervals);
    return true;
  }

  void Copy(Broadcast values, NormalIntervals::List& list) const {
    const auto count = static_cast<int64_t>(laws_.count);
    if (values.IsConstant()) {
      std::fill_n(list.begin(), count, values[0]);
    } else {
      for (int64_t i = 0; i < count; ++i) list[i] = values[i];
    }
  }

  void PlaceAtoms(double radius, NormalIntervals::List& log_masses) const {
    for (size_t i = 0; i < laws_.count; ++i) {
      const double loc = laws_.locs[i];
      const double center = laws_.centers[i];
      if (laws_.scales[i] == 0 && IsClearOfBoundary(loc, center, radius))
        log_masses[i] = std::abs(loc - center) < radius ? 0 : kLogZero;
    }
  }

  void AddSpikes(Broadcast spikes, double radius,
                 NormalIntervals::List& log_masses) const {
    for (size_t i = 0; i < laws_.count; ++i) {
      const double center = laws_.centers[i];
      log_masses[i] =
          !std::isnan(log_masses[i]) && IsClearOfBoundary(0, center, radius)
              ? WithSpike(spikes[static_cast<int64_t>(i)],
                          std::abs(center) < radius, log_masses[i])
              : NAN;
    }
  }

  absl::Status FillOne(const LineMeasure& law, double center,
                       absl::Span<double> log_masses) {
    for (size_t k = 0; k < radii_.size(); ++k) {
      if (!std::isnan(log_masses[k])) continue;
      LOCALMASS_RETURN_IF_ERROR(work_.Spend(kCostOfLineMass));
      LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                                 LineMass(law, center, radii_[k], work_));
      log_masses[k] = mass.value;
      if (mass.value == kLogZero && mass.error < kInfinity) continue;
      if (mass.value > kLogZero && mass.value < kLogFloor / 10) {
        return absl::InvalidArgumentError(
            absl::StrCat("center is so far from a coordinate's mass that the "
                         "log mass at radii[",
                         k, "] is below -1e299, the limit"));
      }
      const double error =
          mass.error == kInfinity
              ? kInfinity
              : mass.error / std::max(1.0, -mass.value) + 2 * kEpsilon;
      log_error_ = std::max(log_error_, error);
    }
    return absl::OkStatus();
  }

  absl::Span<const double> radii_;
  Work& work_;
  NormalIntervals laws_;
  double log_error_ = 0;
};

}  // namespace

absl::StatusOr<CoordinateMasses> MassesByLaw(const Measure& measure,
                                             const CoordinateBalls& balls,
                                             Work& work) {
  const int64_t dimension = measure.dimension();
  const int64_t radii = std::ssize(balls.radii);
  const int64_t blocks =
      (dimension + kCoordinatesInBlock - 1) / kCoordinatesInBlock;
  const double cost =
      kCostOfNormalInterval * static_cast<double>(dimension * radii);
  LOCALMASS_RETURN_IF_ERROR(work.Foresee(cost));
  CoordinateMasses found = {
      .log_masses = ZerosInHugePages(dimension * radii),
      .method =
          "closed-form tails or quadrature, under each coordinate's own law"};
  Values errors(blocks);
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(blocks, cost / static_cast<double>(blocks), [&](int64_t k) {
        const int64_t first = k * kCoordinatesInBlock;
        const int64_t count = std::min(kCoordinatesInBlock, dimension - first);
        BlockOfLaws block(balls.radii, work);
        absl::Status filled = block.Fill(
            measure, first, Broadcast(balls.center).Slice(first, count),
            absl::MakeSpan(found.log_masses)
                .subspan(first * radii, count * radii));
        errors[k] = block.log_error();
        return filled;
      }));
  found.log_error = std::ranges::max(errors);
  // Only a tolerance that the caller gave is not relative to a huge logarithm.
  double size = 1;
  if (work.context().relative_tolerance) {
    for (const double log_mass : found.log_masses) {
      if (log_mass > kLogZero) size = std::max(size, -log_mass);
    }
  }
  if (*found.log_error * size > ToleranceFor(0, work)) {
    work.Warn(
        "TOLERANCE_NOT_MET",
        "A mass may be less accurate than the tolerance asks; log_error bounds "
        "the errors.");
  }
  return found;
}

}  // namespace localmass::core
