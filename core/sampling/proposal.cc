#include "core/sampling/proposal.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/sobol.h"

namespace localmass::core {

int Blend::Units() const {
  int units = 0;
  for (const Part& part : parts) units += part.units;
  return units;
}

Points Blend::Draw(size_t dimension, uint64_t seed, uint32_t first,
                   uint32_t count) const {
  Points points(size_t{count} * Units(), dimension);
  size_t filled = 0;
  for (size_t index = 0; index < parts.size(); ++index) {
    const auto& [proposal, units] = parts[index];
    Points uniforms(size_t{count} * units, dimension + 1);
    for (size_t j = 0; j <= dimension; ++j) {
      double* column = &uniforms.At(0, j);
      const uint32_t copies = mirrored ? 2 : 1;
      ScrambledSobol(MixSeed(seed, index), j, first * units / copies,
                     uniforms.count / copies, column);
      for (size_t i = mirrored ? uniforms.count / 2 : 0; i-- > 0;) {
        column[2 * i + 1] = j == 0 ? column[i] : 1 - column[i];
        column[2 * i] = column[i];
      }
    }
    Points drawn = proposal->Draw(uniforms);
    for (size_t j = 0; j < dimension; ++j) {
      std::copy_n(&drawn.At(0, j), drawn.count, &points.At(filled, j));
    }
    filled += drawn.count;
  }
  return points;
}

Values Blend::LogDensities(const Points& points) const {
  std::vector<Scaled> sums(points.count);
  const double total = Units();
  for (const auto& [proposal, units] : parts) {
    Values logs = proposal->LogDensities(points);
    if (parts.size() == 1) return logs;
    for (size_t i = 0; i < points.count; ++i) {
      sums[i] += {.log_scale = logs[i], .value = units / total};
    }
  }
  Values logs(points.count);
  std::ranges::transform(sums, logs.begin(), &Scaled::Log);
  return logs;
}

double Blend::Cost(size_t dimension) const {
  const auto k = static_cast<double>(dimension);
  return k + static_cast<double>(parts.size() + 1) * (3 + k / 4 + k * k / 200);
}

}  // namespace localmass::core
