#include "core/inference/mirror_images.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace localmass::core {
namespace {

// With more coordinates, only the simplest changes are tried. Either way there
// are at most about 4,000 images.
constexpr size_t kFewCoordinates = 8;

void AddSignChanges(const Values& x, std::vector<Values>& images) {
  const size_t k = x.size();
  const auto add = [&](const auto& changes) {
    Values& image = images.emplace_back(x);
    for (size_t j = 0; j < k; ++j) image[j] *= changes(j) ? -1 : 1;
  };
  if (k <= kFewCoordinates) {
    for (size_t mask = 1; mask < size_t{1} << k; ++mask) {
      add([&](size_t j) { return (mask >> j & 1) != 0; });
    }
    return;
  }
  add([](size_t) { return true; });
  for (size_t a = 0; a < k; ++a) {
    for (size_t b = a; b < k; ++b)
      add([&](size_t j) { return j == a || j == b; });
  }
}

// Two components exchange a location, or a location and a scale. Their weight
// becomes its complement, or changes sign if it is a logit.
void AddExchanges(const Values& x, std::vector<Values>& images) {
  const size_t k = x.size();
  std::vector<std::pair<size_t, size_t>> pairs;
  for (size_t a = 0; a < k; ++a) {
    for (size_t b = a + 1; b < k; ++b) pairs.emplace_back(a, b);
  }
  const auto add = [&](const Values& exchanged) {
    images.push_back(exchanged);
    for (size_t j = 0; j < k && k <= kFewCoordinates; ++j) {
      if (exchanged[j] != x[j]) continue;
      images.emplace_back(exchanged)[j] = -x[j];
      if (x[j] > 0 && x[j] < 1) images.emplace_back(exchanged)[j] = 1 - x[j];
    }
  };
  for (const auto& [a, b] : pairs) {
    Values once = x;
    std::swap(once[a], once[b]);
    add(once);
    if (k > kFewCoordinates) continue;
    for (const auto& [c, d] : pairs) {
      if (c <= a || c == b || d == b) continue;
      Values twice = once;
      std::swap(twice[c], twice[d]);
      add(twice);
    }
  }
}

}  // namespace

Points MirrorImages(const DensityTraits& traits, absl::Span<const double> z) {
  Values x = traits.origin;
  for (size_t j = 0; j < x.size(); ++j) x[j] += traits.unit * z[j];
  std::vector<Values> images = {x};
  AddSignChanges(x, images);
  AddExchanges(x, images);
  Points points(images.size(), x.size());
  for (size_t i = 0; i < images.size(); ++i) {
    for (size_t j = 0; j < x.size(); ++j) {
      points.At(i, j) = (images[i][j] - traits.origin[j]) / traits.unit;
    }
  }
  return points;
}

}  // namespace localmass::core
