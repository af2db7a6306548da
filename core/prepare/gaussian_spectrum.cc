#include "core/prepare/gaussian_spectrum.h"

#include <algorithm>
#include <cmath>

#include "core/prepare/distance.h"

namespace localmass::core {
namespace {

// Fewer axes than this are quicker one by one, in the vector kernels.
constexpr int64_t kFewestRepeated = 64;

void AddGap(const Distance& gap, GaussianSpectrum& spectrum) {
  const Distance total = Hypotenuse({spectrum.gap, spectrum.gap_error}, gap);
  spectrum.gap = total.value;
  spectrum.gap_error = total.error;
}

void AddNormal(const FamilyNode& node, int64_t dimension, Broadcast center,
               GaussianSpectrum& spectrum) {
  const Broadcast loc(node.parameters[0]);
  const Broadcast scale(node.parameters[1]);
  if (scale.IsConstant() && dimension > kFewestRepeated) {
    // Any axes are principal, so let the first point at the mean.
    spectrum.scales.push_back(scale[0]);
    spectrum.offsets.push_back(DistanceBetween(loc, center, dimension).value);
    spectrum.repeated.push_back({scale[0], static_cast<double>(dimension - 1)});
    return;
  }
  const size_t first = spectrum.scales.size();
  spectrum.scales.resize(first + dimension);
  spectrum.offsets.resize(first + dimension);
  double* scales = &spectrum.scales[first];
  double* offsets = &spectrum.offsets[first];
  for (int64_t i = 0; i < dimension; ++i) {
    scales[i] = scale[i];
    offsets[i] = loc[i] - center[i];
  }
}

void AddDense(const GaussianNode& node, int64_t dimension, Broadcast center,
              GaussianSpectrum& spectrum) {
  const Broadcast mean(node.mean);
  const bool singular = node.rank() < dimension;
  GaussianSpectrum::List shift(dimension);
  for (int64_t i = 0; i < dimension; ++i) shift[i] = mean[i] - center[i];
  GaussianSpectrum::List residual = shift;
  double offset_error = 0;
  for (int64_t k = 0; k < node.rank(); ++k) {
    const double* axis = &node.basis[k * dimension];
    double offset = 0;
    double magnitude = 0;
    for (int64_t i = 0; i < dimension; ++i) {
      offset += axis[i] * shift[i];
      magnitude += std::abs(axis[i] * shift[i]);
    }
    for (int64_t i = 0; singular && i < dimension; ++i) {
      residual[i] -= offset * axis[i];
    }
    spectrum.scales.push_back(node.scales[k]);
    spectrum.offsets.push_back(offset);
    offset_error =
        std::max(offset_error,
                 kEpsilon * magnitude / (node.scales[k] + std::abs(offset)));
  }
  spectrum.relative_error =
      std::max(spectrum.relative_error, node.relative_error + offset_error);
  if (!singular) return;

  const auto length = [&](Broadcast vector) {
    return DistanceBetween(vector, {}, dimension);
  };
  Distance gap = length(Broadcast(residual));
  gap.error += node.relative_error * length(Broadcast(shift)).value;
  const double size = std::max(length(mean).value, length(center).value);
  if (gap.value > std::max(kSupportTolerance * size, gap.error)) {
    AddGap(gap, spectrum);
  }
}

void Add(const Measure& measure, Broadcast center, GaussianSpectrum& spectrum) {
  const int64_t dimension = measure.dimension();
  Visit(
      measure,
      [&](const FamilyNode& node) {
        AddNormal(node, dimension, center, spectrum);
      },
      [&](const GaussianNode& node) {
        AddDense(node, dimension, center, spectrum);
      },
      [&](const AtomNode& node) {
        AddGap(DistanceBetween(Broadcast(node.location), center, dimension),
               spectrum);
      },
      [&](const ProductNode& node) {
        int64_t first = 0;
        for (const Measure& factor : node.factors) {
          Add(factor, center.Slice(first, factor.dimension()), spectrum);
          first += factor.dimension();
        }
      },
      [](const WithoutSpectrum auto&) {});
}

}  // namespace

bool IsGaussian(const Measure& measure) {
  return Visit(
      measure,
      [](const FamilyNode& node) { return node.family == &kNormalFamily; },
      [](const ProductNode& node) {
        return std::ranges::all_of(node.factors, IsGaussian);
      },
      [](const OneOf<GaussianNode, AtomNode> auto&) { return true; },
      [](const WithoutSpectrum auto&) { return false; });
}

GaussianSpectrum SpectrumOf(const Measure& gaussian, Broadcast center) {
  GaussianSpectrum spectrum;
  Add(gaussian, center, spectrum);
  return spectrum;
}

}  // namespace localmass::core
