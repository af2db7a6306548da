#ifndef LOCALMASS_SERVER_TESTING_SERVER_PROCESS_H_
#define LOCALMASS_SERVER_TESTING_SERVER_PROCESS_H_

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace localmass::server {

// Empty if the file is missing.
std::string ReadFile(const std::string& path);

// A folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(const std::string& name) const {
    return path_ + "/" + name;
  }

 private:
  std::string path_;
};

struct Launch {
  std::vector<std::string> flags;
  std::vector<std::string> environment;  // NAME=value
  int64_t address_space_limit = 0;       // In bytes; 0 for none.
  bool on_one_cpu = false;
  std::optional<rlimit> open_files;
  bool under_nohup = false;
};

// The real localmass-server, on a free loopback port. It is killed with this
// object or with the thread that made it.
class ServerProcess {
 public:
  // Returns once the server is ready, or has exited.
  explicit ServerProcess(const Launch& launch = {});
  ~ServerProcess();

  // As announced for "listening", "health" or "metrics"; empty if it was not.
  std::string address(const std::string& kind = "listening") const;
  std::string log() const { return ReadFile(folder_ / "stderr"); }
  // The body of /metrics.
  std::string Scrape() const;
  // Whether /metrics comes to hold this line.
  bool Shows(const std::string& line) const;
  // A line of /proc/PID/status, such as VmRSS.
  int64_t MemoryBytes(const std::string& name) const;

  void Signal(int signal) const;
  // The exit code; -1 if a signal ended it or it would not end.
  int Wait();
  pid_t pid() const { return pid_; }

 private:
  bool HasExited();

  TemporaryFolder folder_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_SERVER_PROCESS_H_
