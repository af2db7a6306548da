#ifndef CORE_DIVERGENCE_DENSITY_TERMS_H_
#define CORE_DIVERGENCE_DENSITY_TERMS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/family/line_measure.h"
#include "core/family/packed_laws.h"

namespace localmass::core {

// The weighted laws whose sum is a measure's density, numbered alike whether
// they are parts or packed in one. It refers to the measure.
class DensityTerms {
 public:
  // Some of the terms' numbers, rising.
  using Subset = absl::Span<const int32_t>;

  explicit DensityTerms(const LineMeasure& line);

  int64_t size() const { return size_; }
  void AddLandmarksOf(int32_t term, Landmarks& landmarks) const;

  // Of one point.
  double Cost(Subset terms) const;
  // Each term's at both points.
  std::vector<std::array<double, 2>> LogDensities(
      Subset terms, const std::array<LinePoint, 2>& points) const;
  // Adds the terms' sum to one number for each point.
  void AddSums(Subset terms, absl::Span<const LinePoint> points,
               Scaled* sums) const;

 private:
  struct Pack {
    int64_t first = 0;  // The number of its first law.
    double log_weight = 0;
    const PackedLaws* laws = nullptr;
  };

  const Pack& PackOf(int32_t term) const;
  // Calls one function with each separate part, and the other with each pack
  // and the terms in it.
  template <typename OnPart, typename OnPack>
  void Split(Subset terms, const OnPart& on_part, const OnPack& on_pack) const;

  // These come first in the numbering.
  std::vector<const LineMeasure::Part*> separate_;
  std::vector<Pack> packs_;
  int64_t size_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_DIVERGENCE_DENSITY_TERMS_H_
