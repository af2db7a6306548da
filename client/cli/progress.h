#ifndef LOCALMASS_CLIENT_CLI_PROGRESS_H_
#define LOCALMASS_CLIENT_CLI_PROGRESS_H_

#include <functional>
#include <ostream>
#include <string>
#include <thread>

namespace localmass::cli {

// While it lives, shows on a terminal how long the work has run, and then wipes
// that line. Quick work shows nothing.
class Progress {
 public:
  // `detail` follows the time. It is called on another thread.
  Progress(std::ostream& terminal, std::string activity,
           std::function<std::string()> detail = nullptr);

 private:
  std::jthread thread_;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_PROGRESS_H_
