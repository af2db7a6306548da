// The limits that the server or a client must know, as well as the core.
#ifndef CORE_EXEC_LIMITS_H_
#define CORE_EXEC_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace localmass::core {

inline constexpr int64_t kMostSampledDimensions = 64;
// Each component of a mixture, and each pattern of atoms, is sampled apart.
// This many allows spikes in 12 coordinates.
inline constexpr size_t kMostComponents = 4096;
// The weighted draws that stand for a sampled posterior's marginals.
inline constexpr int64_t kPosteriorDraws = 65'536;
inline constexpr size_t kLongestFormula = 65'536;  // In bytes.
// An audit of more coordinates does not examine their dependence.
inline constexpr int64_t kMostJointCoordinates = 2048;

}  // namespace localmass::core

#endif  // CORE_EXEC_LIMITS_H_
