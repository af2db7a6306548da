#ifndef LOCALMASS_CLIENT_CLI_PROGRESS_H_
#define LOCALMASS_CLIENT_CLI_PROGRESS_H_

#include <ostream>
#include <thread>

namespace localmass::cli {

// While it lives, shows on a terminal how long the work has run, and then wipes
// that line. Quick work shows nothing.
class Progress {
 public:
  explicit Progress(std::ostream& terminal);

 private:
  std::jthread thread_;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_PROGRESS_H_
