#ifndef CORE_NUMERICS_HASHED_RANDOM_H_
#define CORE_NUMERICS_HASHED_RANDOM_H_

#include <cstdint>

#include "core/numerics/sobol.h"

namespace localmass::core {

// Random numbers from a hashed counter. Unlike a standard engine, it costs
// nothing to seed, so each column or row can have a stream of its own.
class HashedRandom {
 public:
  explicit HashedRandom(uint64_t seed) : seed_(seed) {}

  uint64_t Bits() { return MixSeed(seed_, ++count_); }
  // Strictly between 0 and 1.
  double Uniform() {
    return (static_cast<double>(Bits() >> 12) + 0.5) * 0x1p-52;
  }

 private:
  uint64_t seed_;
  uint64_t count_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_NUMERICS_HASHED_RANDOM_H_
