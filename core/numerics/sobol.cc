#include "core/numerics/sobol.h"

#include <array>
#include <bit>
#include <boost/random/sobol.hpp>
#include <vector>

namespace localmass::core {
namespace {

constexpr int kBits = 30;
using Directions = std::array<uint32_t, kBits>;

uint32_t Reversed(uint32_t x) {
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  x = (x & 0x0F0F0F0FU) << 4 | (x >> 4 & 0x0F0F0F0FU);
  return __builtin_bswap32(x);
}

// Joe and Kuo's direction numbers, with the leading digit in the lowest bit.
// Boost gives them as the points whose Gray code is a single bit.
template <size_t kDimensions>
const Directions& DirectionsAmong(size_t coordinate) {
  static const auto* const table = [] {
    auto* directions = new std::vector<Directions>(kDimensions);
    boost::random::sobol engine(kDimensions);
    for (int bit = 0; bit < kBits; ++bit) {
      engine.seed((uint64_t{2} << bit) - 2);
      for (Directions& one : *directions) {
        one[bit] = Reversed(static_cast<uint32_t>(engine() >> 32));
      }
    }
    return directions;
  }();
  return (*table)[coordinate];
}

// The whole table takes longer to make than a small request does to answer.
const Directions& DirectionsOf(size_t coordinate) {
  constexpr size_t kFew = 16;
  return coordinate < kFew ? DirectionsAmong<kFew>(coordinate)
                           : DirectionsAmong<kMostSobolDimensions>(coordinate);
}

// Sums, odd multiples and exclusive-ors with even multiples each change a bit
// only by those below it, which is what Owen's scramble asks (Laine and Karras,
// 2011). The multipliers are Burley's (2020).
uint32_t Scrambled(uint32_t x, uint64_t key) {
  x += static_cast<uint32_t>(key);
  x ^= x * 0x6c50b47cU;
  x *= static_cast<uint32_t>(key >> 32) | 1;
  x ^= x * 0xb82f1e52U;
  x ^= x * 0xc7afe638U;
  x ^= x * 0x8d22f6e6U;
  return x;
}

}  // namespace

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
uint64_t MixSeed(uint64_t seed, uint64_t label) {
  uint64_t x = seed * 0xd1342543de82ef95U + (label + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}

void ScrambledSobol(uint64_t seed, size_t coordinate, uint32_t first,
                    size_t count, double* out) {
  const Directions& directions = DirectionsOf(coordinate);
  const uint64_t key = MixSeed(seed, coordinate);
  uint32_t point = 0;
  for (uint32_t gray = first ^ first >> 1; gray != 0; gray &= gray - 1) {
    point ^= directions[std::countr_zero(gray)];
  }
  for (uint32_t i = 0; i < count; ++i) {
    out[i] = (Reversed(Scrambled(point, key)) + 0.5) * 0x1p-32;
    point ^= directions[std::countr_one(first + i)];
  }
}

}  // namespace localmass::core
