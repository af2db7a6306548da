#ifndef CORE_SAMPLER_LIMITS_H_
#define CORE_SAMPLER_LIMITS_H_

namespace localmass::core {

inline constexpr int kMostSlices = 160;
inline constexpr int kChainsInSlice = 16;

}  // namespace localmass::core

#endif  // CORE_SAMPLER_LIMITS_H_
