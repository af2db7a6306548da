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

// The coordinates with a scale of 0 are no axes, and may leave a gap.
void AddNormalOrAtom(const FamilyNode& node, int64_t dimension,
                     Broadcast center, GaussianSpectrum& spectrum) {
  const Broadcast loc(node.parameters[0]);
  const Broadcast scale(node.parameters[1]);
  if (scale.IsConstant() && scale[0] > 0) {
    return AddNormal(node, dimension, center, spectrum);
  }
  if (scale.IsConstant()) {
    return AddGap(DistanceBetween(loc, center, dimension), spectrum);
  }
  Values fixed;
  Values their_center;
  for (int64_t i = 0; i < dimension; ++i) {
    if (scale[i] > 0) {
      spectrum.scales.push_back(scale[i]);
      spectrum.offsets.push_back(loc[i] - center[i]);
    } else if (loc[i] != center[i]) {
      fixed.push_back(loc[i]);
      their_center.push_back(center[i]);
    }
  }
  if (fixed.empty()) return;
  AddGap(DistanceBetween(Broadcast(fixed), Broadcast(their_center),
                         std::ssize(fixed)),
         spectrum);
}

void AddIndependent(const GaussianNode& node, int64_t dimension,
                    Broadcast center, GaussianSpectrum& spectrum) {
  const Broadcast mean(node.mean);
  Values outside(dimension);
  for (int64_t i = 0; i < dimension; ++i) {
    if (node.independent_scales[i] == 0) {
      outside[i] = mean[i] - center[i];
    } else {
      spectrum.scales.push_back(node.independent_scales[i]);
      spectrum.offsets.push_back(mean[i] - center[i]);
    }
  }
  spectrum.relative_error =
      std::max(spectrum.relative_error, node.relative_error);
  const Distance gap = DistanceBetween(Broadcast(outside), {}, dimension);
  if (!IsOnSupport(gap, mean, center, dimension)) AddGap(gap, spectrum);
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
  if (!IsOnSupport(gap, mean, center, dimension)) AddGap(gap, spectrum);
}

}  // namespace

void AddToSpectrum(const Measure& measure, Broadcast center,
                   GaussianSpectrum& spectrum) {
  const int64_t dimension = measure.dimension();
  Visit(
      measure,
      [&](const FamilyNode& node) {
        (node.family == &kNormalFamily ? AddNormal : AddNormalOrAtom)(
            node, dimension, center, spectrum);
      },
      [&](const GaussianNode& node) {
        (node.independent_scales.empty() ? AddDense : AddIndependent)(
            node, dimension, center, spectrum);
      },
      [&](const AtomNode& node) {
        AddGap(DistanceBetween(Broadcast(node.location), center, dimension),
               spectrum);
      },
      [&](const ProductNode& node) {
        int64_t first = 0;
        for (const Measure& factor : node.factors) {
          AddToSpectrum(factor, center.Slice(first, factor.dimension()),
                        spectrum);
          first += factor.dimension();
        }
      },
      [](const WithoutSpectrum auto&) {});
}

bool IsOnSupport(const Distance& gap, Broadcast mean, Broadcast center,
                 int64_t dimension) {
  if (gap.value <= gap.error) return true;
  return gap.value <=
         kSupportTolerance *
             std::max(DistanceBetween(mean, {}, dimension).value,
                      DistanceBetween(center, {}, dimension).value);
}

bool IsGaussian(const Measure& measure) {
  return Visit(
      measure,
      [](const FamilyNode& node) {
        return node.family == &kNormalFamily ||
               node.family == &kNormalOrAtomFamily;
      },
      [](const ProductNode& node) {
        return std::ranges::all_of(node.factors, IsGaussian);
      },
      [](const OneOf<GaussianNode, AtomNode> auto&) { return true; },
      [](const WithoutSpectrum auto&) { return false; });
}

GaussianSpectrum SpectrumOf(const Measure& gaussian, Broadcast center) {
  GaussianSpectrum spectrum;
  AddToSpectrum(gaussian, center, spectrum);
  return spectrum;
}

}  // namespace localmass::core
