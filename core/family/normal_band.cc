#include "core/family/normal_band.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

constexpr double kNarrowest = std::numbers::sqrt2;  // In units.
constexpr double kWidest = 2 * kNarrowest;
// The nodes beyond the outermost laws: kReach times the widest spread, which is
// 2 sqrt(7) nodes, and the kernel's excess.
constexpr double kMarginNodes = 80;
// With more nodes than this for each law, sorting the laws is quicker.
constexpr double kMostNodesPerLaw = 4;
constexpr double kLogNegligible = -40;

// Weightless laws, for the kernels to read past the end.
void Pad(NormalList& list) {
  for (size_t i = 1; i < kNormalLanes; ++i) {
    list.Append(list.locs.back(), list.inverse_scales.back(), 0);
  }
}

}  // namespace

NormalBand::NormalBand(NormalList laws, double unit)
    : laws_(std::move(laws)),
      count_(laws_.locs.size()),
      term_count_(count_),
      unit_(unit),
      window_(kReach * kWidest * unit),
      lowest_(laws_.locs[0]),
      highest_(lowest_) {
  double lightest = kInfinity;
  long double weight = 0;
  for (size_t i = 0; i < count_; ++i) {
    lowest_ = std::min(lowest_, laws_.locs[i]);
    highest_ = std::max(highest_, laws_.locs[i]);
    lightest = std::min(lightest, laws_.weights[i]);
    weight += laws_.weights[i];
  }
  weight_ = static_cast<double>(weight);
  negligible_energy_ = std::log(weight_ / lightest) - kLogNegligible;

  Pad(laws_);
  const double spacing = unit / 2;
  const double first = std::floor(lowest_ / spacing) - kMarginNodes;
  const double nodes = std::ceil(highest_ / spacing) + kMarginNodes - first;
  if (nodes <= kMostNodesPerLaw * static_cast<double>(count_)) {
    FillGrid(first * spacing, static_cast<size_t>(nodes));
  } else {
    Sort();
  }

  weight_before_.resize(term_count_ + 1);
  weight_from_.resize(term_count_ + 1);
  const std::vector<double>& weights = terms().weights;
  long double before = 0;
  long double from = 0;
  for (size_t i = 0, j = term_count_; j > 0;) {
    before += weights[i];
    weight_before_[++i] = static_cast<double>(before);
    from += weights[--j];
    weight_from_[j] = static_cast<double>(from);
  }
  // What the wide sums may lose.
  roundings_ += static_cast<double>(std::max(count_, term_count_)) / 4096;
}

void NormalBand::Sort() {
  std::vector<std::array<double, 3>> rows(count_);
  for (size_t i = 0; i < count_; ++i) {
    rows[i] = {laws_.locs[i], laws_.inverse_scales[i], laws_.weights[i]};
  }
  std::ranges::sort(rows, {}, [](const auto& row) { return row[0]; });
  for (size_t i = 0; i < count_; ++i) {
    laws_.locs[i] = rows[i][0];
    laws_.inverse_scales[i] = rows[i][1];
    laws_.weights[i] = rows[i][2];
  }
}

void NormalBand::FillGrid(double origin, size_t nodes) {
  const NormalGrid grid{.origin = origin, .spacing = unit_ / 2, .scale = unit_};
  const size_t padded = nodes + kNormalLanes;
  grid_.weights.resize(padded);
  // Summing in blocks bounds the rounding, even where all the laws are equal.
  const size_t block = std::max(
      {size_t{256}, nodes / 4, static_cast<size_t>(std::sqrt(count_))});
  std::vector<double> partial(padded);
  for (size_t first = 0; first < count_; first += block) {
    SpreadOnGrid(laws_.Span(first, std::min(first + block, count_)), grid,
                 kReach, partial.data());
    for (size_t j = 0; j < nodes; ++j) {
      grid_.weights[j] += std::exchange(partial[j], 0);
    }
  }
  roundings_ += static_cast<double>(std::min(block, count_)) / 2 +
                static_cast<double>(count_) / static_cast<double>(block);
  grid_.inverse_scales.assign(padded, 1 / unit_);
  grid_.locs.resize(padded);
  for (size_t j = 0; j < padded; ++j) {
    grid_.locs[j] = origin + static_cast<double>(j) * grid.spacing;
  }
  term_count_ = nodes;
  window_ = kReach * unit_;
}

std::pair<size_t, size_t> NormalBand::Near(double x, double distance) const {
  const auto index_of = [&](double place) -> size_t {
    if (on_grid()) {
      return static_cast<size_t>(
          std::clamp((place - grid_.locs[0]) * 2 * grid_.inverse_scales[0] + 1,
                     0.0, static_cast<double>(term_count_)));
    }
    const double* locs = laws_.locs.data();
    return std::lower_bound(locs, locs + count_, place) - locs;
  };
  return {index_of(x - distance), index_of(x + distance)};
}

double NormalBand::Density(const LinePoint& x) const {
  const auto [begin, end] = Near(x.Minus({}), window_);
  if (begin == end) return 0;
  return SumDensities(terms().Span(begin, end), x, 0) *
         (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

double NormalBand::Mass(const Place& from, const Place& to) const {
  const NormalList& list = terms();
  const double length =
      std::isinf(from.high) || std::isinf(to.high) ? kInfinity : to.Minus(from);
  long double mass = 0;
  const auto add_terms = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const double rate = list.inverse_scales[i];
      mass += list.weights[i] *
              NormalMassBetween(from.Minus({list.locs[i]}) * rate,
                                to.Minus({list.locs[i]}) * rate, length * rate);
    }
  };
  const auto [first, inner_begin] = Near(from.high, window_);
  const auto [inner_end, last] = Near(to.high, window_);
  if (inner_begin >= inner_end) {
    add_terms(first, last);
    return static_cast<double>(mass);
  }
  add_terms(first, inner_begin);
  add_terms(inner_end, last);
  // The terms between lie wholly inside. A running sum gives their weight,
  // unless that would cancel.
  const double by_below =
      weight_before_[inner_end] - weight_before_[inner_begin];
  const double by_above = weight_from_[inner_begin] - weight_from_[inner_end];
  if (32 * by_below >= weight_before_[inner_end]) {
    mass += by_below;
  } else if (32 * by_above >= weight_from_[inner_begin]) {
    mass += by_above;
  } else {
    for (size_t i = inner_begin; i < inner_end; ++i) mass += list.weights[i];
  }
  return static_cast<double>(mass);
}

double NormalBand::LeastPossibleEnergy(double x) const {
  const double gap = std::max({lowest_ - x, x - highest_, 0.0});
  return Square(std::min(gap / (kWidest * unit_), 1e150)) / 2;
}

void NormalBand::AddDensity(const LinePoint& x, Scaled& sum) const {
  const double place = x.Minus({});
  if (std::log(weight_ / unit_) - LeastPossibleEnergy(place) <
      sum.Log() + kLogNegligible) {
    return;
  }
  NormalSpan laws = laws_.Span(0, count_);
  if (!on_grid()) {
    const size_t next = std::min(Near(place, 0).first, count_ - 1);
    const double gap =
        std::min(std::abs(laws_.locs[next] - place),
                 std::abs(laws_.locs[next > 0 ? next - 1 : 0] - place));
    const auto [begin, end] =
        Near(place, kWidest / kNarrowest * gap +
                        kWidest * unit_ * std::sqrt(2 * negligible_energy_));
    laws = laws_.Span(begin, end);
  }
  const double energy = LeastEnergy(laws, x);
  // Past this the energy's own rounding is larger than the sum's logarithm.
  const double log_sum =
      energy > 1e15 ? 0 : std::log(SumDensities(laws, x, energy));
  sum += Scaled::FromLog(std::max(log_sum - kLogSqrt2Pi - energy, kLogFloor));
}

void NormalBand::AddTail(const Place& x, Side side, Scaled& sum) const {
  const bool beyond =
      side == Side::kAbove ? x.high > highest_ : x.high < lowest_;
  if (beyond && std::log(weight_) - LeastPossibleEnergy(x.high) <
                    sum.Log() + kLogNegligible) {
    return;
  }
  const auto z_of = [&](size_t i) {
    return Sign(side) * x.Minus({laws_.locs[i]}) * laws_.inverse_scales[i];
  };
  double least = kInfinity;
  for (size_t i = 0; i < count_; ++i) least = std::min(least, z_of(i));
  const double farthest =
      std::hypot(std::max(least, 0.0), std::sqrt(2 * negligible_energy_));
  const double log_largest = LogNormalTail(least);
  long double shares = 0;
  for (size_t i = 0; i < count_; ++i) {
    if (const double z = z_of(i); z <= farthest) {
      shares += laws_.weights[i] * std::exp(LogNormalTail(z) - log_largest);
    }
  }
  sum += Scaled::FromLog(log_largest + std::log(static_cast<double>(shares)));
}

// Both ends of each lattice cell that holds a peak. One quadrature panel
// resolves a cell, and the lattices of all bands nest.
void NormalBand::AddLandmarks(Landmarks& landmarks) const {
  const double cell = 4 * unit_;
  double last = -kInfinity;
  const auto add = [&](double index) {
    if (index <= last) return;
    landmarks.push_back({{index * cell}, cell, Landmark::kCorner});
    last = index;
  };
  if (on_grid()) {
    add(std::floor(lowest_ / cell));
    while (last * cell <= highest_) add(last + 1);
    return;
  }
  for (size_t i = 0; i < count_; ++i) {
    const double index = std::floor(laws_.locs[i] / cell);
    add(index);
    add(index + 1);
  }
}

}  // namespace localmass::core
