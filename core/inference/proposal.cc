#include "core/inference/proposal.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/hashed_random.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

// The first coordinate is a distance's, which a mirror image keeps.
void FillWithSobol(uint64_t seed, uint32_t first, bool mirrored,
                   Points& uniforms) {
  const uint32_t copies = mirrored ? 2 : 1;
  for (size_t j = 0; j < uniforms.dimension; ++j) {
    double* column = &uniforms.At(0, j);
    ScrambledSobol(seed, j, first / copies, uniforms.count / copies, column);
    for (size_t i = mirrored ? uniforms.count / 2 : 0; i-- > 0;) {
      column[2 * i + 1] = j == 0 ? column[i] : 1 - column[i];
      column[2 * i] = column[i];
    }
  }
}

}  // namespace

int MixtureProposal::Units() const {
  int units = 0;
  for (const Part& part : parts) units += part.units;
  return units;
}

Points MixtureProposal::Draw(size_t dimension, uint64_t seed, uint32_t first,
                             uint32_t count) const {
  Points points(size_t{count} * Units(), dimension);
  const bool independent = point_set == kIndependent;
  // A part for each unit, and then the points that each part fills.
  std::vector<size_t> owners;
  for (size_t index = 0; index < parts.size(); ++index)
    owners.insert(owners.end(), parts[index].units, index);
  HashedRandom random(MixSeed(seed, first));
  std::vector<std::vector<size_t>> rows(parts.size());
  for (size_t i = 0; i < points.count; ++i) {
    rows[owners[independent ? random.Bits() % owners.size() : i / count]]
        .push_back(i);
  }
  for (size_t index = 0; index < parts.size(); ++index) {
    if (rows[index].empty()) continue;
    Points uniforms(rows[index].size(), dimension + 1);
    if (independent) {
      for (double& uniform : uniforms.values) uniform = random.Uniform();
    } else {
      FillWithSobol(MixSeed(seed, index), first * parts[index].units,
                    point_set == kMirroredSobol, uniforms);
    }
    const Points drawn = parts[index].proposal->Draw(uniforms);
    for (size_t j = 0; j < dimension; ++j) {
      for (size_t i = 0; i < drawn.count; ++i)
        points.At(rows[index][i], j) = drawn.At(i, j);
    }
  }
  return points;
}

double MixtureProposal::Cost(size_t dimension) const {
  const auto k = static_cast<double>(dimension);
  return k + static_cast<double>(parts.size() + 1) * (3 + k / 4 + k * k / 200);
}

}  // namespace localmass::core
