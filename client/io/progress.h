#ifndef LOCALMASS_CLIENT_IO_PROGRESS_H_
#define LOCALMASS_CLIENT_IO_PROGRESS_H_

#include <cstdint>
#include <functional>

namespace localmass::io {

// Hears how much of a job is done. Only the ratio has a meaning. It may be
// empty.
using ReadProgress = std::function<void(int64_t done, int64_t total)>;

// For the stage of a job that lies between these two fractions of it.
inline ReadProgress StageOf(const ReadProgress& whole, double from, double to) {
  if (!whole) return nullptr;
  return [whole, from, to](int64_t done, int64_t total) {
    constexpr int64_t kSteps = 1'000'000;
    const double share = static_cast<double>(done) / static_cast<double>(total);
    whole(static_cast<int64_t>((from * (1 - share) + to * share) * kSteps),
          kSteps);
  };
}

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_PROGRESS_H_
