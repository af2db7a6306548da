#include "core/family/normal_pool.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

namespace localmass::core {
namespace {

constexpr size_t kFewestToReserve = 1000;

class NormalPoolLaw final : public ScalarLaw {
 public:
  // The bands come widest first.
  NormalPoolLaw(std::vector<NormalBand> bands, size_t count)
      : bands_(std::move(bands)), count_(static_cast<double>(count)) {
    for (const NormalBand& band : bands_) {
      weight_ += band.weight();
      density_left_out_ += band.DensityLeftOut();
      roundings_ = std::max(roundings_, band.roundings());
    }
  }

  double weight() const { return weight_; }

  double LogDensity(const LinePoint& x) const override {
    double density = 0;
    for (const NormalBand& band : bands_) density += band.Density(x);
    if (density_left_out_ < kEpsilon * density) {
      return std::log(density / weight_);
    }
    // Bands off the grid are quick, and may make the others negligible.
    Scaled sum;
    for (const bool on_grid : {false, true}) {
      for (const NormalBand& band : bands_) {
        if (band.on_grid() == on_grid) band.AddDensity(x, sum);
      }
    }
    return sum.Log() - std::log(weight_);
  }

  void AddLandmarks(Landmarks& landmarks) const override {
    for (const NormalBand& band : bands_) band.AddLandmarks(landmarks);
  }

  std::optional<double> LogTail(const Place& x, Side side) const override {
    const double tail =
        side == Side::kBelow ? Share({-kInfinity}, x) : Share(x, {kInfinity});
    if (NormalBand::kShareLeftOut < kEpsilon * tail) return std::log(tail);
    Scaled sum;
    for (const NormalBand& band : bands_) band.AddTail(x, side, sum);
    return sum.Log() - std::log(weight_);
  }

  std::optional<Scaled> MassBetween(const Place& from,
                                    const Place& to) const override {
    const double mass = Share(from, to);
    const double left_out =
        std::min(NormalBand::kShareLeftOut,
                 to.Minus(from) * density_left_out_ / weight_);
    if (!(left_out < kEpsilon * mass && mass > 1e-200)) return std::nullopt;
    const double log_mass = std::log(mass);
    return Scaled::FromLog(log_mass, RoundingError(log_mass, RoundingGain()));
  }

  double RoundingGain() const override { return roundings_ / 2; }

  // The second term allows for some points far from every law.
  double Cost() const override {
    return 2 * static_cast<double>(bands_.size()) + count_ / 5000;
  }

  TailShape Tails() const override { return {TailShape::kLight}; }

 private:
  double Share(const Place& from, const Place& to) const {
    double mass = 0;
    for (const NormalBand& band : bands_) mass += band.Mass(from, to);
    return std::min(mass / weight_, 1.0);
  }

  std::vector<NormalBand> bands_;
  double count_;
  double weight_ = 0;
  double density_left_out_ = 0;
  double roundings_ = 0;
};

}  // namespace

void NormalPool::Reserve(absl::Span<const double> scales) {
  if (scales.size() < kFewestToReserve) return;
  bands_.resize(kBands);
  std::array<size_t, kBands> counts = {};
  for (const double scale : scales) {
    const int exponent = ExponentOfUnit(scale);
    if (std::abs(exponent) <= kMostExponent) ++counts[exponent + kMostExponent];
  }
  for (size_t k = 0; k < kBands; ++k) {
    // Later layers grow the lists by doubling, as exact fits would be
    // quadratic.
    if (counts[k] == 0 || !bands_[k].locs.empty()) continue;
    for (auto* list :
         {&bands_[k].locs, &bands_[k].inverse_scales, &bands_[k].weights}) {
      list->reserve(counts[k] + kNormalLanes);
    }
  }
}

void NormalPool::AddTo(LineMeasure& line) && {
  if (bands_.empty()) return;
  std::vector<NormalBand> bands;
  size_t count = 0;
  for (int exponent = kMostExponent; exponent >= -kMostExponent; --exponent) {
    NormalList& laws = bands_[exponent + kMostExponent];
    if (laws.locs.empty()) continue;
    count += laws.locs.size();
    bands.emplace_back(std::move(laws), std::ldexp(1.0, exponent));
  }
  auto law = std::make_shared<NormalPoolLaw>(std::move(bands), count);
  const double log_weight = std::log(law->weight());
  line.AddPart({log_weight, std::move(law)});
}

}  // namespace localmass::core
