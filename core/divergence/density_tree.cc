#include "core/divergence/density_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/divergence/short_segments.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr int64_t kFewestParts = 64;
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

// `per_length` is the reciprocal of the cell's half width.
bool IsClearOf(const Landmark& landmark, double middle, double per_length) {
  const double distance = std::abs(landmark.place.Minus({middle})) * per_length;
  const double width = landmark.width * per_length;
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

}  // namespace

class DensityTree::Builder {
 public:
  Builder(DensityTree& tree, Work& work) : tree_(tree), work_(work) {
    for (int32_t part = 0; part < tree.terms_.size(); ++part) {
      first_landmark_.push_back(landmarks_.size());
      tree.terms_.AddLandmarksOf(part, landmarks_);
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
    std::vector<int32_t> parts(tree_.terms_.size());
    std::iota(parts.begin(), parts.end(), 0);
    return Fill(0, {}, std::move(parts), 0);
  }

 private:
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
      const double cost = 2 + tree_.terms_.Cost(parts);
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

  bool IsSmooth(int32_t part, double middle, double per_length) const {
    for (size_t k = first_landmark_[part]; k < first_landmark_[part + 1]; ++k) {
      if (!IsClearOf(landmarks_[k], middle, per_length)) return false;
    }
    return true;
  }

  // Drops the parts that are negligible on the cell, and moves the smooth ones
  // into the sum if its polynomial stays accurate.
  absl::Status Absorb(const Cell& cell, SmoothSum& smooth,
                      std::vector<int32_t>& parts) {
    const LinePoint lower =
        LinePoint::Beside({cell.middle - cell.half_width}, Side::kAbove);
    const LinePoint upper =
        LinePoint::Beside({cell.middle + cell.half_width}, Side::kBelow);
    const DensityTerms& terms = tree_.terms_;
    LOCALMASS_RETURN_IF_ERROR(work_.Spend(
        static_cast<double>(parts.size()) / 2 + 2 * terms.Cost(parts)));
    std::vector<int32_t> candidates;
    candidates.reserve(parts.size());
    const double per_length = 1 / cell.half_width;
    std::erase_if(parts, [&](int32_t part) {
      const bool is_smooth = IsSmooth(part, cell.middle, per_length);
      if (is_smooth) candidates.push_back(part);
      return is_smooth;
    });
    // With no narrow peak in the cell, a part's ends show its range there.
    const std::vector<std::array<double, 2>> ends =
        terms.LogDensities(candidates, {lower, upper});
    double log_floor =
        smooth.log_scale + std::log(std::ranges::min(smooth.values));
    double log_top = smooth.log_scale;
    for (size_t k = 0; k < candidates.size(); ++k) {
      log_floor = std::max(log_floor, std::min(ends[k][0], ends[k][1]));
      log_top = std::max({log_top, ends[k][0], ends[k][1]});
    }
    size_t kept = 0;
    for (size_t k = 0; k < candidates.size(); ++k) {
      const double high = std::max(ends[k][0], ends[k][1]);
      if (high > kLogZero && high >= log_floor + kLogNegligible) {
        candidates[kept++] = candidates[k];
      }
    }
    candidates.resize(kept);
    if (candidates.empty()) return absl::OkStatus();

    // No polynomial follows a sum that falls by orders of magnitude.
    if (log_top - log_floor < 10) {
      std::array<LinePoint, ChebyshevValues().size()> nodes;
      for (size_t j = 0; j < nodes.size(); ++j) {
        nodes[j] = {{cell.middle}, cell.half_width * ChebyshevNodes()[j]};
      }
      LOCALMASS_RETURN_IF_ERROR(
          work_.Spend(nodes.size() * terms.Cost(candidates)));
      std::array<Scaled, nodes.size()> added;
      terms.AddSums(candidates, nodes, added.data());
      const double rescale = std::exp(smooth.log_scale - log_top);
      SmoothSum sum{.log_scale = log_top};
      for (size_t j = 0; j < added.size(); ++j) {
        sum.values[j] =
            added[j].value * std::exp(added[j].log_scale - log_top) +
            rescale * smooth.values[j];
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
    const auto rough_end =
        parts.insert(parts.end(), candidates.begin(), candidates.end());
    std::inplace_merge(parts.begin(), rough_end, parts.end());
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
  const int64_t terms = tree.terms_.size();
  if (terms >= kFewestParts && terms <= std::numeric_limits<int32_t>::max()) {
    // Each has landmarks to list and sort.
    LOCALMASS_RETURN_IF_ERROR(work.Spend(4 * static_cast<double>(terms)));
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

void DensityTree::WriteInCell(const Cell& cell,
                              absl::Span<const LinePoint> points,
                              LogValue* logs) const {
  const auto& [smooth, rough_parts, cost] = leaves_[cell.leaf];
  absl::InlinedVector<Scaled, kShortRuleNodes> sums;
  for (const LinePoint& x : points) {
    sums.push_back({.log_scale = smooth.log_scale,
                    .value = Interpolate(smooth.values, x.Minus({cell.middle}) /
                                                            cell.half_width),
                    .error = smooth.error});
  }
  terms_.AddSums(rough_parts, points, sums.data());
  for (const Scaled& sum : sums) *logs++ = {sum.Log(), sum.RelativeError()};
}

LogValue DensityTree::LogDensity(const LinePoint& x) const {
  const Cell* cell = Find(x);
  if (cell == nullptr) return {.value = line_->LogDensity(x)};
  LogValue density;
  WriteInCell(*cell, {&x, 1}, &density);
  return density;
}

void DensityTree::WriteLogDensities(absl::Span<const LinePoint> points,
                                    LogValue* logs) const {
  for (size_t first = 0, end = 1; first < points.size(); first = end++) {
    const Cell* cell = Find(points[first]);
    if (cell == nullptr) {
      logs[first] = {.value = line_->LogDensity(points[first])};
      continue;
    }
    while (end < points.size() &&
           std::abs(points[end].Minus({cell->middle})) < cell->half_width) {
      ++end;
    }
    WriteInCell(*cell, points.subspan(first, end - first), logs + first);
  }
}

double DensityTree::CostAt(const LinePoint& x) const {
  const Cell* cell = Find(x);
  return cell == nullptr ? full_cost_ : leaves_[cell->leaf].cost;
}

}  // namespace localmass::core
