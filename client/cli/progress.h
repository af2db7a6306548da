#ifndef LOCALMASS_CLIENT_CLI_PROGRESS_H_
#define LOCALMASS_CLIENT_CLI_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <ostream>
#include <string>
#include <thread>

namespace localmass::cli {

// A line on a terminal that shows how long the work has run, and how far it has
// come. Quick work shows nothing. Any thread may call it.
class Progress {
 public:
  // With a null `terminal`, it shows nothing.
  explicit Progress(std::ostream* terminal);

  // `detail` follows the time. It is called on another thread, until the next
  // Begin or End.
  void Begin(std::string activity,
             std::function<std::string()> detail = nullptr);
  // Wipes the line.
  void End();

  // Takes how much of the activity is done, and of how much.
  std::function<void(int64_t, int64_t)> Listener();

  // Writes to a stream that may be the same terminal, clear of the line.
  // Returns the errno of a failure, or 0.
  int Print(std::ostream& stream, const std::string& text);

 private:
  void Tick(const std::stop_token& stop);
  void Wipe();

  std::ostream* const terminal_;
  std::mutex mutex_;
  std::string activity_;  // Empty between activities.
  std::function<std::string()> detail_;
  std::chrono::steady_clock::time_point start_;
  int percent_ = 0;
  std::string shown_;
  std::jthread thread_;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_PROGRESS_H_
