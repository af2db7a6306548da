#include "core/divergence/density_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr size_t kFewestParts = 64;
// A cell is not halved with as few rough parts, or landmarks, as these.
constexpr size_t kPartsInLeaf = 8;
constexpr std::ptrdiff_t kLandmarksInLeaf = 4;
constexpr int kMostDepth = 48;
// Bounds the memory where the parts do not thin out.
constexpr size_t kMostListingsOfPart = 32;
// A part is smooth on a cell if it is analytic out to this many half widths,
// where the polynomial's error falls sixfold with each degree.
constexpr double kClearance = 3;
constexpr double kTolerance = 2e-13;
constexpr double kLogNegligible = -60;

bool IsClearOf(const Landmark& landmark, double middle, double half_width) {
  const double distance = std::abs(landmark.place.Minus({middle})) / half_width;
  const double width = landmark.width / half_width;
  switch (landmark.kind) {
    case Landmark::kPeak:
      return Square(distance) + Square(width) >= Square(kClearance);
    case Landmark::kCorner:
      return distance >= 1 && distance + width >= kClearance;
    case Landmark::kPole:
      break;
  }
  return distance >= kClearance;
}

double LogDensityOf(const LineMeasure::Part& part, const LinePoint& x) {
  return part.log_weight + part.law->LogDensity(x);
}

}  // namespace

class DensityTree::Builder {
 public:
  Builder(DensityTree& tree, Work& work) : tree_(tree), work_(work) {
    for (const LineMeasure::Part& part : tree.line_->parts()) {
      first_landmark_.push_back(landmarks_.size());
      part.law->AddLandmarks(landmarks_);
    }
    first_landmark_.push_back(landmarks_.size());
    for (const Landmark& landmark : landmarks_) {
      places_.push_back(landmark.place.high);
    }
    std::ranges::sort(places_);
    places_.erase(std::unique(places_.begin(), places_.end()), places_.end());
  }

  absl::Status Build(double from, double to) {
    // Beyond the landmarks, quadrature needs few points.
    from_ = std::max(from, places_.front());
    to_ = std::min(to, places_.back());
    const double length = to_ - from_;
    if (!(length > 1e-200 && length < 1e200)) return absl::OkStatus();
    // Powers of 2 make every cell's ends exact.
    const double half_width = std::ldexp(1.0, std::ilogb(length) + 1);
    tree_.cells_.push_back(
        {std::round((from_ + length / 2) / half_width) * half_width,
         half_width});
    std::vector<int32_t> parts(tree_.line_->parts().size());
    for (int32_t i = 0; i < std::ssize(parts); ++i) parts[i] = i;
    return Fill(0, {}, std::move(parts), 0);
  }

 private:
  const LineMeasure::Part& PartAt(int32_t i) const {
    return tree_.line_->parts()[i];
  }

  absl::Status Fill(int32_t index, SmoothSum smooth, std::vector<int32_t> parts,
                    int depth) {
    const Cell cell = tree_.cells_[index];
    const double lower = cell.middle - cell.half_width;
    const double upper = cell.middle + cell.half_width;
    if (upper <= from_ || lower >= to_) return absl::OkStatus();
    LOCALMASS_RETURN_IF_ERROR(Absorb(cell, smooth, parts));
    const std::ptrdiff_t landmarks = std::ranges::upper_bound(places_, upper) -
                                     std::ranges::lower_bound(places_, lower);
    if (parts.size() <= kPartsInLeaf || landmarks <= kLandmarksInLeaf ||
        depth == kMostDepth ||
        cell.half_width < 1e-12 * std::abs(cell.middle) ||
        listings_ > kMostListingsOfPart * first_landmark_.size()) {
      double cost = 2;
      for (const int32_t i : parts) cost += PartAt(i).law->Cost();
      listings_ += parts.size();
      parts.shrink_to_fit();
      tree_.cells_[index].leaf = static_cast<int32_t>(tree_.leaves_.size());
      tree_.leaves_.push_back({smooth, std::move(parts), cost});
      return absl::OkStatus();
    }
    const auto first = static_cast<int32_t>(tree_.cells_.size());
    tree_.cells_[index].lower_half = first;
    const double quarter = cell.half_width / 2;
    tree_.cells_.push_back({cell.middle - quarter, quarter});
    tree_.cells_.push_back({cell.middle + quarter, quarter});
    LOCALMASS_RETURN_IF_ERROR(
        Fill(first, OnHalf(smooth, Side::kBelow), parts, depth + 1));
    return Fill(first + 1, OnHalf(smooth, Side::kAbove), std::move(parts),
                depth + 1);
  }

  static SmoothSum OnHalf(const SmoothSum& whole, Side side) {
    SmoothSum half = whole;
    for (size_t j = 0; j < half.values.size(); ++j) {
      half.values[j] =
          Interpolate(whole.values, (ChebyshevNodes()[j] + Sign(side)) / 2);
    }
    half.error += 2 * kEpsilon * std::ranges::max(whole.values);
    return half;
  }

  bool IsSmooth(int32_t part, const Cell& cell) const {
    return std::all_of(landmarks_.begin() + first_landmark_[part],
                       landmarks_.begin() + first_landmark_[part + 1],
                       [&](const Landmark& landmark) {
                         return IsClearOf(landmark, cell.middle,
                                          cell.half_width);
                       });
  }

  // Drops the parts that are negligible on the cell, and moves the smooth ones
  // into the sum if its polynomial stays accurate.
  absl::Status Absorb(const Cell& cell, SmoothSum& smooth,
                      std::vector<int32_t>& parts) {
    const LinePoint lower =
        LinePoint::Beside({cell.middle - cell.half_width}, Side::kAbove);
    const LinePoint upper =
        LinePoint::Beside({cell.middle + cell.half_width}, Side::kBelow);
    // With no narrow peak in the cell, a part's ends show its range there.
    std::vector<std::pair<int32_t, double>> candidates;
    std::vector<int32_t> rough;
    double log_floor =
        smooth.log_scale + std::log(std::ranges::min(smooth.values));
    double log_top = smooth.log_scale;
    for (const int32_t i : parts) {
      LOCALMASS_RETURN_IF_ERROR(work_.Spend(2 * PartAt(i).law->Cost()));
      if (!IsSmooth(i, cell)) {
        rough.push_back(i);
        continue;
      }
      const auto [low, high] = std::minmax(
          {LogDensityOf(PartAt(i), lower), LogDensityOf(PartAt(i), upper)});
      if (high == kLogZero) continue;
      log_floor = std::max(log_floor, low);
      log_top = std::max(log_top, high);
      candidates.emplace_back(i, high);
    }
    std::erase_if(candidates, [&](const auto& candidate) {
      return candidate.second < log_floor + kLogNegligible;
    });
    parts = std::move(rough);
    if (candidates.empty()) return absl::OkStatus();

    // No polynomial follows a sum that falls by orders of magnitude.
    if (log_top - log_floor < 10) {
      std::array<long double, ChebyshevValues().size()> added = {};
      for (const auto& [i, log_high] : candidates) {
        LOCALMASS_RETURN_IF_ERROR(
            work_.Spend(added.size() * PartAt(i).law->Cost()));
        for (size_t j = 0; j < added.size(); ++j) {
          const LinePoint x{{cell.middle},
                            cell.half_width * ChebyshevNodes()[j]};
          added[j] += std::exp(LogDensityOf(PartAt(i), x) - log_top);
        }
      }
      const double rescale = std::exp(smooth.log_scale - log_top);
      SmoothSum sum{.log_scale = log_top};
      for (size_t j = 0; j < added.size(); ++j) {
        sum.values[j] =
            static_cast<double>(added[j] + rescale * smooth.values[j]);
      }
      const auto [least, most] = std::ranges::minmax(sum.values);
      const double error = TruncationError(sum.values) + 8 * kEpsilon * most;
      if (error < kTolerance * least) {
        // The scale keeps up with the values, however far they fall.
        for (double& value : sum.values) value /= most;
        sum.log_scale += std::log(most);
        sum.error = (error + rescale * smooth.error) / most +
                    kEpsilon * std::abs(sum.log_scale);
        smooth = sum;
        return absl::OkStatus();
      }
    }
    for (const auto& [i, log_high] : candidates) parts.push_back(i);
    return absl::OkStatus();
  }

  DensityTree& tree_;
  Work& work_;
  Landmarks landmarks_;
  std::vector<size_t> first_landmark_;  // Of each part, and one past the last.
  std::vector<double> places_;          // Of the landmarks: sorted, each once.
  double from_ = 0;
  double to_ = 0;
  size_t listings_ = 0;
};

absl::StatusOr<DensityTree> DensityTree::Of(const LineMeasure& line,
                                            double from, double to,
                                            Work& work) {
  DensityTree tree(line);
  if (line.parts().size() >= kFewestParts) {
    LOCALMASS_RETURN_IF_ERROR(Builder(tree, work).Build(from, to));
  }
  return tree;
}

const DensityTree::Cell* DensityTree::Find(const LinePoint& x) const {
  if (cells_.empty()) return nullptr;
  const Cell* cell = cells_.data();
  if (!(std::abs(x.Minus({cell->middle})) < cell->half_width)) return nullptr;
  while (cell->lower_half >= 0) {
    cell = &cells_[cell->lower_half + (x.Minus({cell->middle}) > 0 ? 1 : 0)];
  }
  return cell->leaf >= 0 ? cell : nullptr;
}

LogValue DensityTree::LogDensity(const LinePoint& x) const {
  const Cell* cell = Find(x);
  if (cell == nullptr) return {.value = line_->LogDensity(x)};
  const auto& [smooth, rough_parts, cost] = leaves_[cell->leaf];
  Scaled sum{.log_scale = smooth.log_scale,
             .value = Interpolate(smooth.values,
                                  x.Minus({cell->middle}) / cell->half_width),
             .error = smooth.error};
  for (const int32_t i : rough_parts) {
    sum += Scaled::FromLog(LogDensityOf(line_->parts()[i], x));
  }
  return {sum.Log(), sum.RelativeError()};
}

double DensityTree::CostAt(const LinePoint& x) const {
  const Cell* cell = Find(x);
  return cell == nullptr ? full_cost_ : leaves_[cell->leaf].cost;
}

}  // namespace localmass::core
