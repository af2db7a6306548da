#include "core/divergence/density_terms.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "core/numerics/wide_sum.h"

namespace localmass::core {

DensityTerms::DensityTerms(const LineMeasure& line) {
  for (const LineMeasure::Part& part : line.parts()) {
    if (const auto* laws = dynamic_cast<const PackedLaws*>(part.law.get())) {
      packs_.push_back({.log_weight = part.log_weight, .laws = laws});
    } else {
      separate_.push_back(&part);
    }
  }
  size_ = std::ssize(separate_);
  for (Pack& pack : packs_) {
    pack.first = size_;
    size_ += static_cast<int64_t>(pack.laws->size());
  }
}

const DensityTerms::Pack& DensityTerms::PackOf(int32_t term) const {
  return std::ranges::upper_bound(packs_, term, {}, &Pack::first)[-1];
}

template <typename OnPart, typename OnPack>
void DensityTerms::Split(Subset terms, const OnPart& on_part,
                         const OnPack& on_pack) const {
  size_t next = 0;
  for (; next < terms.size() && terms[next] < std::ssize(separate_); ++next) {
    on_part(*separate_[terms[next]]);
  }
  while (next < terms.size()) {
    const Pack& pack = PackOf(terms[next]);
    const int64_t end = pack.first + static_cast<int64_t>(pack.laws->size());
    const Subset rest = terms.subspan(next);
    const Subset own =
        rest.first(std::ranges::lower_bound(rest, end) - rest.begin());
    on_pack(pack, own);
    next += own.size();
  }
}

void DensityTerms::AddLandmarksOf(int32_t term, Landmarks& landmarks) const {
  if (term < std::ssize(separate_)) {
    separate_[term]->law->AddLandmarks(landmarks);
    return;
  }
  const Pack& pack = PackOf(term);
  pack.laws->AddLandmarksOf(term - pack.first, landmarks);
}

double DensityTerms::Cost(Subset terms) const {
  double cost = 0;
  Split(
      terms, [&](const LineMeasure::Part& part) { cost += part.law->Cost(); },
      [&](const Pack&, Subset laws) {
        cost += PackedLaws::CostOf(laws.size());
      });
  return cost;
}

std::vector<std::array<double, 2>> DensityTerms::LogDensities(
    Subset terms, const std::array<LinePoint, 2>& points) const {
  std::vector<std::array<double, 2>> logs(terms.size());
  std::array<double, 2>* next = logs.data();
  Split(
      terms,
      [&](const LineMeasure::Part& part) {
        *next++ = {part.log_weight + part.law->LogDensity(points[0]),
                   part.log_weight + part.law->LogDensity(points[1])};
      },
      [&](const Pack& pack, Subset laws) {
        pack.laws->WriteLogDensitiesOf({laws, pack.first}, points, next);
        for (size_t i = 0; i < laws.size(); ++i) {
          for (double& log : *next++) log += pack.log_weight;
        }
      });
  return logs;
}

void DensityTerms::AddSums(Subset terms, absl::Span<const LinePoint> points,
                           Scaled* sums) const {
  absl::InlinedVector<WideSum, 1> separate_sums;
  absl::InlinedVector<Scaled, 20> of_pack(points.size());
  Split(
      terms,
      [&](const LineMeasure::Part& part) {
        separate_sums.resize(points.size());
        for (size_t j = 0; j < points.size(); ++j) {
          separate_sums[j].Add(Scaled::FromLog(
              part.log_weight + part.law->LogDensity(points[j])));
        }
      },
      [&](const Pack& pack, Subset laws) {
        pack.laws->WriteSumsOf({laws, pack.first}, points, of_pack.data());
        for (size_t j = 0; j < points.size(); ++j) {
          sums[j] += of_pack[j].TimesExp(pack.log_weight);
        }
      });
  for (size_t j = 0; j < separate_sums.size(); ++j) {
    sums[j] += separate_sums[j].Total();
  }
}

}  // namespace localmass::core
