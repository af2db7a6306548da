#ifndef LOCALMASS_SERVER_ADMISSION_PERMITS_H_
#define LOCALMASS_SERVER_ADMISSION_PERMITS_H_

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace localmass::server {

// Lets so many threads compute at once, in the order in which they ask.
class Permits {
 public:
  explicit Permits(int count) : free_(count) {}

  // Waits for a permit. It polls `interrupt` ten times a second, and gives up
  // with the first status that is not OK.
  absl::Status Acquire(absl::FunctionRef<absl::Status()> interrupt);
  void Release();

  int64_t waiting() const;

 private:
  struct Waiter {
    std::condition_variable woken;
    bool granted = false;
  };

  mutable std::mutex mutex_;
  int free_;  // 0 whenever a thread waits.
  std::list<Waiter*> waiters_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_PERMITS_H_
