#include "server/admission/permits.h"

#include <chrono>

namespace localmass::server {

absl::Status Permits::Acquire(absl::FunctionRef<absl::Status()> interrupt) {
  std::unique_lock lock(mutex_);
  if (free_ > 0) {
    --free_;
    return absl::OkStatus();
  }
  Waiter waiter;
  const auto place = waiters_.insert(waiters_.end(), &waiter);
  while (!waiter.woken.wait_for(lock, std::chrono::milliseconds(100),
                                [&] { return waiter.granted; })) {
    if (absl::Status status = interrupt(); !status.ok()) {
      waiters_.erase(place);
      return status;
    }
  }
  return absl::OkStatus();
}

void Permits::Release() {
  const std::lock_guard lock(mutex_);
  if (waiters_.empty()) {
    ++free_;
    return;
  }
  Waiter& next = *waiters_.front();
  waiters_.pop_front();
  next.granted = true;
  next.woken.notify_one();
}

int64_t Permits::waiting() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(waiters_);
}

}  // namespace localmass::server
