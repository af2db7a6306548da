#include "core/mass/product_mass.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"

namespace localmass::core {
namespace {

using List = std::vector<double>;

constexpr size_t kFewestNodes = 256;
constexpr size_t kMostNodes = 1 << 18;
// Over all the factors: by default, and where a tolerance is asked for.
constexpr size_t kUsualNodesInAll = 1 << 20;
constexpr size_t kMostNodesInAll = 1 << 23;
constexpr double kCostOfNode = 8;
// The profiles reach this far below the least radius, in its logarithm.
constexpr double kDepth = 18;
constexpr int kPanelsOfFirstCell = 36;
// The largest change of the log tilt across a cell that its quadrature follows.
constexpr double kMostTiltOfCell = 1;

// Gauss's three-point rule on (0, 1).
constexpr std::array<std::pair<double, double>, 3> kRule = {
    {{0.1127016653792583, 5.0 / 18},
     {0.5, 8.0 / 18},
     {0.8872983346207417, 5.0 / 18}}};

// A law on the nodes 0, 1, ..., in units of e^log_scale.
struct LatticeLaw {
  void Rescale() {
    const double top = std::ranges::max(weights);
    if (!(top > 0)) return;
    for (double& weight : weights) weight /= top;
    log_scale += std::log(top);
  }

  List weights;
  double log_scale = 0;
};

// The law of a sum, as far as the lattice goes.
class Convolver {
 public:
  Convolver() { fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum); }

  void Multiply(LatticeLaw& product, const LatticeLaw& factor) {
    if (product.weights.empty()) {
      product = factor;
      return;
    }
    const size_t nodes = factor.weights.size();
    Spectrum spectrum = Transform(product.weights);
    const Spectrum other =
        &product == &factor ? spectrum : Transform(factor.weights);
    for (size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= other[i];
    fft_.inv(product.weights, spectrum);
    product.weights.resize(nodes);
    product.log_scale += factor.log_scale;
    product.Rescale();
  }

 private:
  using Spectrum = std::vector<std::complex<double>>;

  Spectrum Transform(List weights) {
    weights.resize(2 * weights.size());
    Spectrum spectrum;
    fft_.fwd(spectrum, weights);
    return spectrum;
  }

  Eigen::FFT<double> fft_;
};

// One ball. A factor's term is its squared distance over the squared radius.
class Ball {
 public:
  Ball(const std::vector<AlikeFactors>& factors,
       const std::vector<DistanceProfile>& profiles, double radius, Work& work)
      : log_radius_(std::log(radius)), work_(work) {
    for (size_t i = 0; i < factors.size(); ++i) {
      const double least =
          std::exp(2 * (profiles[i].log_first_radius() - log_radius_));
      terms_.push_back({&profiles[i], factors[i].count, least, least});
      count_ += static_cast<double>(factors[i].count);
    }
    blur_ = static_cast<size_t>(2 + std::sqrt(count_) / 2);
  }

  absl::StatusOr<LogMass> Mass() {
    if (Span() < kLeastSpan) {
      if (Span() > -kLeastSpan) WarnOfBoundary(work_);
      return LogMass{};
    }
    const std::optional<double>& tolerance = work_.context().relative_tolerance;
    const size_t most =
        std::min(kMostNodes, (tolerance ? kMostNodesInAll : kUsualNodesInAll) /
                                 terms_.size());
    size_t nodes = std::max(kFewestNodes, std::bit_ceil(64 * blur_));
    for (double span = kInfinity; Span() < span / 2 && Span() > kLeastSpan;) {
      span = Span();
      LOCALMASS_RETURN_IF_ERROR(Lay(nodes));
      RaiseFloors();
    }
    double previous = 0;
    double previous_change = 0;
    for (int level = 0;; ++level, nodes *= 2) {
      LOCALMASS_RETURN_IF_ERROR(Lay(nodes));
      LOCALMASS_ASSIGN_OR_RETURN(LogMass mass, Sum());
      const double change = std::abs(mass.value - previous);
      previous = mass.value;
      // The error is of second order, unless a lump makes it erratic.
      const double unsettled =
          std::max(change, std::exchange(previous_change, change) / 4);
      const double allowed =
          tolerance.value_or(1e-6 * std::max(1.0, -mass.value)) / 2;
      mass.error += unsettled;
      // Until the cells resolve the tilt, the change understates the error.
      const double excess_tilt = std::max(rate_ * step_ - kMostTiltOfCell, 0.0);
      const bool is_settled = mass.error < allowed && excess_tilt == 0;
      if (level >= 2 && (is_settled || 2 * nodes > most)) {
        mass.error += excess_tilt;
        for (const LatticeFactor& term : terms_) {
          mass.error += static_cast<double>(term.count) *
                        term.profile->ErrorNear(log_radius_);
        }
        return LogMass{std::min(mass.value, 0.0), mass.error};
      }
    }
  }

 private:
  static constexpr double kLeastSpan = 1e-10;

  struct LatticeFactor {
    const DistanceProfile* profile;
    int64_t count;
    double least;  // That it can be.
    double floor;  // Where its lattice starts. All below is put on that node.
    // The log of the mass up to each node. A point's mass is shared between the
    // two nodes around it, so that its tilted weight stays the same.
    List log_masses;
  };

  double Span() const {
    double span = 1;
    for (const LatticeFactor& term : terms_)
      span -= static_cast<double>(term.count) * term.floor;
    return span;
  }

  double LogMeanOnCell(const LatticeFactor& term, size_t cell) const {
    const double tilt = std::min(rate_ * step_, kMostTiltOfCell);
    Scaled sum;
    double total = 0;
    const auto log_radius_at = [&](double at) {
      return log_radius_ +
             std::log(term.floor + step_ * (static_cast<double>(cell) + at)) /
                 2;
    };
    const auto add_panel = [&](double from, double to) {
      for (const auto& [node, share] : kRule) {
        const double at = std::lerp(from, to, node);
        const double weight = share * (to - from) * std::exp(-tilt * at);
        sum += {term.profile->At(log_radius_at(at)), weight};
        total += weight;
      }
    };
    // The mass may rise like a root from the first node.
    const int panels = cell == 0 ? kPanelsOfFirstCell : cell < 8 ? 2 : 1;
    double from = 0;
    double seam = term.profile->NextSeam(log_radius_at(0));
    for (int panel = 1; panel <= panels; ++panel) {
      const double to = std::ldexp(1, panel - panels);
      const double end = log_radius_at(to);
      while (seam < end) {
        const double at =
            (std::exp(2 * (seam - log_radius_)) - term.floor) / step_ -
            static_cast<double>(cell);
        if (at > from && at < to) add_panel(std::exchange(from, at), at);
        seam = term.profile->NextSeam(seam);
      }
      add_panel(std::exchange(from, to), to);
    }
    return sum.Log() - std::log(total);
  }

  // The boundary is at node 7/8 of the way along.
  absl::Status Lay(size_t nodes) {
    boundary_ = nodes / 8 * 7;
    step_ = Span() / static_cast<double>(boundary_);
    for (LatticeFactor& term : terms_) {
      term.log_masses.resize(nodes);
      LOCALMASS_RETURN_IF_ERROR(work_.ForEach(
          static_cast<int64_t>(nodes), kCostOfNode, [&](int64_t cell) {
            term.log_masses[cell] = LogMeanOnCell(term, cell);
            return absl::OkStatus();
          }));
    }
    return FindTilt();
  }

  LatticeLaw Tilted(const LatticeFactor& term, double tilt) const {
    const List& logs = term.log_masses;
    LatticeLaw law{.weights = logs};
    for (size_t j = 0; j < logs.size(); ++j)
      law.weights[j] -= tilt * static_cast<double>(j);
    law.log_scale = std::ranges::max(law.weights);
    for (size_t j = 0; j < logs.size(); ++j) {
      const double rise = j == 0 || logs[j - 1] == kLogZero
                              ? 1
                              : -std::expm1(logs[j - 1] - logs[j]);
      law.weights[j] =
          std::exp(law.weights[j] - law.log_scale) * std::max(rise, -1.0);
    }
    law.Rescale();
    return law;
  }

  // Newton's method within a bracket, until the sum's mean is near the
  // boundary.
  absl::Status FindTilt() {
    double low = 0;
    double high = kInfinity;
    double tilt = rate_ * step_;
    for (int round = 0; round < 100; ++round) {
      double excess = -static_cast<double>(boundary_);
      double variance = 0;
      for (const LatticeFactor& term : terms_) {
        LOCALMASS_RETURN_IF_ERROR(
            work_.Spend(static_cast<double>(term.log_masses.size())));
        std::array<double, 3> moments = {};
        double node = 0;
        for (const double weight : Tilted(term, tilt).weights) {
          moments = {moments[0] + weight, moments[1] + weight * node,
                     moments[2] + weight * node * node};
          ++node;
        }
        const double mean = moments[1] / moments[0];
        excess += static_cast<double>(term.count) * mean;
        variance += static_cast<double>(term.count) *
                    std::max(moments[2] / moments[0] - Square(mean), 0.0);
      }
      if (std::abs(excess) <= 0.3 * std::sqrt(variance) ||
          (tilt == 0 && excess <= 0))
        break;
      (excess > 0 ? low : high) = tilt;
      const double limit = std::min(high, 16 * low + 1);
      const double next = tilt + excess / variance;
      tilt = next > low && next < limit ? next
             : std::isinf(high)         ? limit
                                        : (low + high) / 2;
      if (high * static_cast<double>(boundary_) < 0.1) {
        tilt = 0;
        break;
      }
    }
    rate_ = tilt / step_;
    return absl::OkStatus();
  }

  // Far in a tail, the terms that count lie in narrow windows. This closes in.
  void RaiseFloors() {
    const double margin =
        2 + std::min(count_, static_cast<double>(boundary_) / 8);
    for (LatticeFactor& term : terms_) {
      const List weights = Tilted(term, rate_ * step_).weights;
      const auto first = std::ranges::find_if(
          weights, [&](double w) { return w > 1e-20 / count_; });
      const double cells =
          static_cast<double>(first - weights.begin()) - margin;
      if (cells > 0 && static_cast<double>(term.count) * cells * step_ < Span())
        term.floor += cells * step_;
    }
  }

  absl::StatusOr<LogMass> Sum() {
    const double tilt = rate_ * step_;
    LatticeLaw sum;
    double error = 0;
    for (const LatticeFactor& term : terms_) {
      LatticeLaw power = Tilted(term, tilt);
      if (term.floor > term.least)
        error += static_cast<double>(term.count) * power.weights[0];
      for (int64_t times = term.count; times > 0; times /= 2) {
        LOCALMASS_RETURN_IF_ERROR(
            work_.Spend(6 * static_cast<double>(power.weights.size())));
        if (times % 2 == 1) convolver_.Multiply(sum, power);
        if (times > 1) convolver_.Multiply(power, power);
      }
    }
    // The log mass up to each node, with half of that node's own.
    List logs;
    const double decay = std::exp(-tilt);
    double below = 0;
    double rounding = 0;
    for (size_t j = 0; j < sum.weights.size(); ++j) {
      const double here = below + sum.weights[j] * decay / (1 + decay);
      logs.push_back(std::log(std::max(here, 1e-300)) +
                     tilt * static_cast<double>(j));
      if (j == boundary_)
        rounding = 16 * kEpsilon * count_ / std::max(here, 1e-300);
      below = (below + sum.weights[j]) * decay;
    }
    // The lattice blurs a lump of mass on the boundary, whatever its step.
    const auto rise = [&](size_t reach) {
      return logs[boundary_ + reach] - logs[boundary_ - reach];
    };
    const double lump = std::abs(rise(blur_) - rise(4 * blur_) / 4);
    return LogMass{
        sum.log_scale + logs[boundary_],
        error + 2 * lump + rounding * static_cast<double>(boundary_)};
  }

  double log_radius_;
  Work& work_;
  std::vector<LatticeFactor> terms_;
  double count_ = 0;
  size_t blur_ = 0;  // How many nodes the lattice spreads a point over.
  size_t boundary_ = 0;
  double step_ = 0;
  double rate_ = 0;  // The tilt is e^(-rate * term).
  Convolver convolver_;
};

}  // namespace

absl::StatusOr<LogMasses> ProductMasses(
    const std::vector<AlikeFactors>& factors, absl::Span<const double> radii,
    Work& work) {
  LogMasses masses(radii.size(), {.value = 0});
  double from = kInfinity;
  double to = -kInfinity;
  for (const double radius : radii) {
    if (std::isinf(radius)) continue;
    from = std::min(from, std::max(std::log(radius) - kDepth, -744.0));
    to = std::max(to, std::min(std::log(radius) + 0.1, 709.7));
  }
  if (from > to) return masses;
  std::vector<DistanceProfile> profiles(factors.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(factors), 4000, [&](int64_t i) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(
            profiles[i],
            DistanceProfile::Of(factors[i].masses, from, to, work));
        return absl::OkStatus();
      }));
  // One ball at a time bounds the memory; its cells are shared out.
  for (size_t k = 0; k < radii.size(); ++k) {
    if (std::isinf(radii[k])) continue;
    LOCALMASS_ASSIGN_OR_RETURN(masses[k],
                               Ball(factors, profiles, radii[k], work).Mass());
  }
  return masses;
}

}  // namespace localmass::core
