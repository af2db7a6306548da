#include "client/cli/progress.h"

#include <cerrno>
#include <condition_variable>
#include <utility>

#include "absl/strings/str_format.h"

namespace localmass::cli {

Progress::Progress(std::ostream* terminal) : terminal_(terminal) {
  if (terminal_ != nullptr)
    thread_ = std::jthread([this](const std::stop_token& stop) { Tick(stop); });
}

void Progress::Begin(std::string activity,
                     std::function<std::string()> detail) {
  const std::lock_guard lock(mutex_);
  Wipe();
  shown_.clear();
  activity_ = std::move(activity);
  detail_ = std::move(detail);
  start_ = std::chrono::steady_clock::now();
  percent_ = 0;
}

void Progress::End() { Begin(""); }

std::function<void(int64_t, int64_t)> Progress::Listener() {
  return [this](int64_t done, int64_t total) {
    const std::lock_guard lock(mutex_);
    if (total > 0) percent_ = static_cast<int>(100 * done / total);
  };
}

int Progress::Print(std::ostream& stream, const std::string& text) {
  const std::lock_guard lock(mutex_);
  Wipe();
  const int error = stream << text << std::flush ? 0 : errno;
  if (!shown_.empty()) *terminal_ << shown_ << std::flush;
  return error;
}

void Progress::Wipe() {
  if (!shown_.empty()) *terminal_ << "\r\x1b[K" << std::flush;
}

void Progress::Tick(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kInterval(500);
  std::unique_lock lock(mutex_);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, kInterval,
                           [&] { return stop.stop_requested(); })) {
    if (activity_.empty()) continue;
    const std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start_;
    shown_ = absl::StrFormat(
        "\r%s for %.1f s%s%s; Ctrl-C cancels", activity_, elapsed.count(),
        percent_ > 0 ? absl::StrFormat(", %d%% done", percent_) : "",
        detail_ ? detail_() : "");
    *terminal_ << shown_ << std::flush;
  }
  Wipe();
}

}  // namespace localmass::cli
