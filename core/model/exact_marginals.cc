// The marginals of a posterior that has a closed form, or lies on the line.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>

#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/model/marginals.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

Estimate ProbabilityWithin(double value, double error) {
  // The ends move outward, so that a value that rounds to 0 or 1 does not pass
  // for an exact one.
  return {value, std::max(std::nextafter(value - error, -1.0), 0.0),
          std::min(std::nextafter(value + error, 2.0), 1.0)};
}

// Halves the gap between two numbers, or between their exponents where those
// differ much. The two must not have opposite signs.
double PointBetween(double low, double high) {
  if (high <= 0) return -PointBetween(std::abs(high), std::abs(low));
  high = std::min(high, std::numeric_limits<double>::max());
  if (high / 4 <= low) return low + (high - low) / 2;
  return std::sqrt(std::max(low, std::numeric_limits<double>::denorm_min())) *
         std::sqrt(high);
}

// P(w <= x). Each new value adds a short integral to one that is known.
class DistributionFunction {
 public:
  DistributionFunction(const LineMeasure& law, double rounding, Work& work)
      : law_(law), work_(work), rounding_(rounding) {}

  // Evaluates it at 0, around the main peak, and on both sides of each jump.
  absl::Status Start() {
    Landmarks landmarks;
    law_.AddLandmarks(landmarks);
    Values places = {0};
    if (!landmarks.empty()) {
      const auto log_mass = [&](const Landmark& it) {
        return std::log(it.width) + law_.LogDensity({it.place, it.width / 2});
      };
      LOCALMASS_RETURN_IF_ERROR(work_.Spend(2 * law_.Cost() * kMostCompared));
      // A mixture may have thousands, and any start leads to the answer.
      const size_t count = std::min(landmarks.size(), kMostCompared);
      const Landmark& main = *std::ranges::max_element(
          landmarks.begin(), landmarks.begin() + static_cast<ptrdiff_t>(count),
          {}, log_mass);
      for (const double step : {-main.width, main.width})
        places.push_back(main.place.high + step);
    }
    for (const LineMeasure::PointMass& atom : law_.atoms()) {
      places.push_back(std::nextafter(atom.location, -kInfinity));
      places.push_back(atom.location);
    }
    std::ranges::sort(places);
    for (const double place : places) LOCALMASS_RETURN_IF_ERROR(Add(place));
    return absl::OkStatus();
  }

  absl::StatusOr<Estimate> Quantile(double probability) {
    LOCALMASS_ASSIGN_OR_RETURN(const double value, Solve(probability));
    const double slack = 2 * kSolved + rounding_ + largest_error_;
    LOCALMASS_ASSIGN_OR_RETURN(const double lower, Solve(probability - slack));
    LOCALMASS_ASSIGN_OR_RETURN(const double upper, Solve(probability + slack));
    return Estimate{value, std::min(lower, value), std::max(upper, value)};
  }

  absl::StatusOr<Estimate> ProbabilityPositive() {
    LOCALMASS_ASSIGN_OR_RETURN(const Known above, MassOf(0, kInfinity));
    const double value = std::min(above.mass, 1.0);
    return ProbabilityWithin(value, above.error + rounding_ * value);
  }

 private:
  struct Known {
    double mass = 0;
    double error = 0;
  };

  static constexpr size_t kMostCompared = 32;
  static constexpr double kSolved = 1e-10;

  // Of the interval (from, to].
  absl::StatusOr<Known> MassOf(double from, double to) {
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass dense,
                               MassOfDensities(law_, {from}, {to}, work_));
    Known known{std::exp(dense.value)};
    if (known.mass > 0) known.error = std::min(known.mass * dense.error, 1.0);
    for (const auto& [location, log_mass] : law_.atoms()) {
      if (from < location && location <= to) known.mass += std::exp(log_mass);
    }
    return known;
  }

  absl::Status Add(double x) {
    if (known_.contains(x)) return absl::OkStatus();
    const auto before = std::prev(known_.lower_bound(x));
    LOCALMASS_ASSIGN_OR_RETURN(Known known, MassOf(before->first, x));
    known.mass += before->second.mass;
    known.error += before->second.error;
    largest_error_ = std::max(largest_error_, known.error);
    known_[x] = known;
    return absl::OkStatus();
  }

  // Newton's method within a bracket, which ends as bisection if it is slow.
  absl::StatusOr<double> Solve(double probability) {
    constexpr int kNewtonSteps = 30;
    if (probability <= 0) return -kInfinity;
    if (probability >= 1) return kInfinity;
    for (int step = 0;; ++step) {
      const auto high = std::ranges::find_if(known_, [&](const auto& it) {
        return it.second.mass >= probability;
      });
      const auto low = std::prev(high);
      const double shortfall = probability - low->second.mass;
      const double excess = high->second.mass - probability;
      if (excess <= kSolved) return high->first;
      if (shortfall <= kSolved) return low->first;
      const bool from_low = std::isinf(high->first) ||
                            (std::isfinite(low->first) && shortfall < excess);
      const double from = from_low ? low->first : high->first;
      LOCALMASS_RETURN_IF_ERROR(work_.Spend(law_.Cost()));
      const double log_density = law_.LogDensity(
          LinePoint::Beside({from}, from_low ? Side::kAbove : Side::kBelow));
      double x =
          from + (from_low ? shortfall : -excess) * std::exp(-log_density);
      const auto is_inside = [&] { return low->first < x && x < high->first; };
      if (step >= kNewtonSteps || !is_inside())
        x = PointBetween(low->first, high->first);
      // No double lies between the two, as at an atom.
      if (!is_inside()) return high->first;
      LOCALMASS_RETURN_IF_ERROR(Add(x));
    }
  }

  const LineMeasure& law_;
  Work& work_;
  double rounding_;
  double largest_error_ = 0;
  std::map<double, Known> known_ = {{-kInfinity, {0}}, {kInfinity, {1}}};
};

}  // namespace

MarginalSummary MarginalOfNormal(double mean, double deviation,
                                 double rounding) {
  if (deviation == 0) {
    const double positive = mean > 0 ? 1 : 0;
    const Estimate atom = {mean, mean, mean};
    return {atom, atom, atom, {positive, positive, positive}};
  }
  const auto quantile = [&](double z) {
    const double value = mean + z * deviation;
    const double error = rounding * (std::abs(mean) + 3 * deviation);
    return Estimate{value, value - error, value + error};
  };
  const auto below = [](double z) { return std::exp(LogNormalTail(-z)); };
  const double z = mean / deviation;
  const double slack = rounding * (1 + 2 * std::abs(z));
  const double error =
      std::max(below(z + slack) - below(z), below(z) - below(z - slack));
  const double tail = NormalQuantile(kCredibleTail);
  return {quantile(tail), quantile(-tail), quantile(0),
          ProbabilityWithin(below(z), error)};
}

absl::StatusOr<MarginalSummary> MarginalOfLaw(const LineMeasure& law,
                                              double rounding, Work& work) {
  DistributionFunction function(law, rounding, work);
  LOCALMASS_RETURN_IF_ERROR(function.Start());
  MarginalSummary marginal;
  LOCALMASS_ASSIGN_OR_RETURN(marginal.lower, function.Quantile(kCredibleTail));
  LOCALMASS_ASSIGN_OR_RETURN(marginal.median, function.Quantile(0.5));
  LOCALMASS_ASSIGN_OR_RETURN(marginal.upper,
                             function.Quantile(1 - kCredibleTail));
  LOCALMASS_ASSIGN_OR_RETURN(marginal.probability_positive,
                             function.ProbabilityPositive());
  return marginal;
}

}  // namespace localmass::core
