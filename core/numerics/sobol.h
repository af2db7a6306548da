#ifndef CORE_NUMERICS_SOBOL_H_
#define CORE_NUMERICS_SOBOL_H_

#include <cstddef>
#include <cstdint>

namespace localmass::core {

// A seed that is unrelated to those from any other pair.
uint64_t MixSeed(uint64_t seed, uint64_t label);

// Independent scrambles of one point set give the error of its mean. With this
// many, Student's t widens the 95% interval by 12%.
inline constexpr int kReplicates = 12;
inline constexpr double kStudentQuantile = 2.201;

inline constexpr size_t kMostSobolDimensions = 1024;

// Writes one coordinate of points first ... first + count - 1 of Sobol's
// sequence under a nested random scramble. Each is uniform on (0, 1).
void ScrambledSobol(uint64_t seed, size_t coordinate, uint32_t first,
                    size_t count, double* out);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_SOBOL_H_
