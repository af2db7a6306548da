#ifndef BENCH_TIMING_H_
#define BENCH_TIMING_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace localmass::bench {

template <typename Function>
double SecondsEach(const Function& function, int64_t calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < calls; ++i) function();
  const std::chrono::duration<double> time =
      std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(calls);
}

// The time of one call, in the quickest of some rounds of a millisecond or
// more. Whatever else the machine does can only slow a round.
template <typename Function>
double LeastSeconds(const Function& function, int rounds = 7) {
  double least = SecondsEach(function, 1);
  for (int round = 1; round < rounds; ++round) {
    const auto calls = static_cast<int64_t>(1 + 1e-3 / std::max(least, 1e-8));
    least = std::min(least, SecondsEach(function, calls));
  }
  return least;
}

// Likewise, for a function that consumes its input. Copying that beforehand,
// and freeing the result afterwards, are left out: a peer does neither.
template <typename Input, typename Function>
double LeastSecondsOn(const Input& input, const Function& function,
                      int rounds = 7) {
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < rounds; ++round) {
    Input given = input;
    std::optional<decltype(function(input))> result;
    const auto run = [&] { result.emplace(function(std::move(given))); };
    least = std::min(least, SecondsEach(run, 1));
  }
  return least;
}

}  // namespace localmass::bench

#endif  // BENCH_TIMING_H_
