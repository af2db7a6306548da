#include "client/cli/progress.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/strings/str_format.h"

namespace localmass::cli {
namespace {

void Show(const std::stop_token& stop, std::ostream* terminal,
          const std::string& activity,
          const std::function<std::string()>& detail) {
  constexpr std::chrono::milliseconds kInterval(500);
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  bool shown = false;
  while (!sleeper.wait_for(lock, stop, kInterval,
                           [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start;
    *terminal << absl::StrFormat("\r%s for %.1f s%s; Ctrl-C cancels", activity,
                                 elapsed.count(), detail ? detail() : "")
              << std::flush;
    shown = true;
  }
  if (shown) *terminal << "\r\x1b[K" << std::flush;
}

}  // namespace

Progress::Progress(std::ostream& terminal, std::string activity,
                   std::function<std::string()> detail)
    : thread_(Show, &terminal, std::move(activity), std::move(detail)) {}

}  // namespace localmass::cli
