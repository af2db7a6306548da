#ifndef LOCALMASS_SERVER_RUNTIME_TALLY_H_
#define LOCALMASS_SERVER_RUNTIME_TALLY_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "absl/time/time.h"

namespace localmass::server {

// A count that a thread can watch fall to zero.
class Tally {
 public:
  void Increment() {
    const std::lock_guard lock(mutex_);
    ++count_;
  }

  void Decrement() {
    const std::lock_guard lock(mutex_);
    if (--count_ == 0) reached_zero_.notify_all();
  }

  int64_t count() const {
    const std::lock_guard lock(mutex_);
    return count_;
  }

  void AwaitZero() {
    std::unique_lock lock(mutex_);
    reached_zero_.wait(lock, [this] { return count_ == 0; });
  }

  // False if the time, which must be finite, ran out first.
  bool AwaitZero(absl::Duration timeout) {
    std::unique_lock lock(mutex_);
    return reached_zero_.wait_for(lock, absl::ToChronoMilliseconds(timeout),
                                  [this] { return count_ == 0; });
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable reached_zero_;
  int64_t count_ = 0;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_TALLY_H_
