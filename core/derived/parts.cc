#include "core/derived/parts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/string_view.h"
#include "core/measure/structure.h"
#include "core/posterior/posterior_law.h"

namespace localmass::core {
namespace {

std::vector<WeightedPart> SplitOnce(const Measure& measure);

// By the first factor that splits.
std::vector<WeightedPart> SplitProduct(std::vector<Measure> factors) {
  for (Measure& factor : factors) {
    std::vector<WeightedPart> parts = SplitOnce(factor);
    for (WeightedPart& part : parts) {
      factor = part.measure;
      part.measure = Product(factors).value();
    }
    if (!parts.empty()) return parts;
  }
  return {};
}

// Empty where it does not split.
std::vector<WeightedPart> SplitOnce(const Measure& measure) {
  // More spikes than this give too many parts for any caller.
  constexpr int64_t kMostSpikes = 16;
  std::vector<WeightedPart> parts;
  if (const auto* product = As<ProductNode>(measure))
    return SplitProduct(product->factors);
  if (const auto* mixture = As<MixtureNode>(measure)) {
    for (size_t k = 0; k < mixture->components.size(); ++k)
      parts.push_back({mixture->log_weights[k], mixture->components[k]});
  }
  const auto* spiked = As<SpikeAndSlabNode>(measure);
  const auto* copies = As<IndependentNode>(measure);
  const bool splits = spiked || (copies && !copies->IsTruncated());
  if (!splits || measure.dimension() > kMostSpikes) return parts;
  if (measure.dimension() == 1) {
    if (copies) return SplitOnce(copies->source);
    const double spike = spiked->spike_weight[0];
    if (spike > 0) parts.push_back({std::log(spike), Atom({}).value()});
    if (spike < 1) parts.push_back({std::log1p(-spike), spiked->slab});
    return parts;
  }
  std::vector<Measure> coordinates;
  coordinates.reserve(measure.dimension());
  for (int64_t j = 0; j < measure.dimension(); ++j)
    coordinates.push_back(Marginal(measure, {j}).value());
  return SplitProduct(std::move(coordinates));
}

}  // namespace

bool HasSeparateParts(const Measure& measure) {
  if (const PosteriorLaw* posterior = AsPosterior(measure))
    return HasSeparateParts(posterior->definition().prior);
  if (As<ProductNode>(measure) || As<IndependentNode>(measure))
    return std::ranges::any_of(PartsOf(measure), HasSeparateParts);
  return !PartsOf(measure).empty() ||
         absl::string_view(KindName(measure)) == "hard_concrete";
}

std::vector<WeightedPart> SplitIntoParts(const Measure& measure, size_t most) {
  std::vector<WeightedPart> parts = {{0, measure}};
  for (size_t k = 0; k < parts.size();) {
    std::vector<WeightedPart> finer = SplitOnce(parts[k].measure);
    if (finer.empty() || parts.size() + finer.size() - 1 > most) {
      ++k;
      continue;
    }
    for (WeightedPart& part : finer) part.log_weight += parts[k].log_weight;
    parts[k] = finer[0];
    parts.insert(parts.end(), finer.begin() + 1, finer.end());
  }
  return parts;
}

}  // namespace localmass::core
