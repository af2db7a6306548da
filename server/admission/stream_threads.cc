#include "server/admission/stream_threads.h"

#include <unistd.h>

#include <system_error>
#include <tuple>
#include <utility>

#include "server/admission/limits.h"

namespace localmass::server {

StreamThreads::~StreamThreads() {
  std::unique_lock lock(mutex_);
  retired_.wait(lock, [this] { return running_.empty(); });
  if (last_retired_.joinable()) last_retired_.join();
}

absl::Status StreamThreads::Start(std::function<void()> body) {
  const std::lock_guard lock(mutex_);
  if (std::ssize(running_) >= max_streams_) {
    return Refusal(
        absl::UnavailableError("the server is busy: it has no room "
                               "for another model (max-streams); try again"),
        "max-streams");
  }
  const auto self = running_.emplace(running_.end());
  try {
    *self = std::thread([this, self, body = std::move(body)] {
      std::ignore = nice(niceness_);
      body();
      Retire(self);
    });
  } catch (const std::system_error&) {
    running_.erase(self);
    return Refusal(
        absl::UnavailableError("the server could not start a thread"),
        "out-of-memory");
  }
  return absl::OkStatus();
}

void StreamThreads::Retire(std::list<std::thread>::iterator self) {
  std::thread previous;
  {
    const std::lock_guard lock(mutex_);
    previous = std::exchange(last_retired_, std::move(*self));
    running_.erase(self);
    retired_.notify_all();
  }
  if (previous.joinable()) previous.join();
}

}  // namespace localmass::server
