#include "server/testing/server_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/testing/calls.h"
#include "server/testing/raw_connection.h"

namespace localmass::server {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The rest of the first line that has `label`.
std::string After(const std::string& label, const std::string& text) {
  const size_t found = text.find(label);
  if (found == std::string::npos) return "";
  const size_t start = found + label.size();
  return text.substr(start, text.find('\n', start) - start);
}

void StayOnThisCpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  sched_setaffinity(0, sizeof(cpus), &cpus);
}

}  // namespace

std::string ReadFile(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "localmass-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) std::abort();
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ServerProcess::ServerProcess(const Launch& launch) {
  std::vector<std::string> arguments = {LOCALMASS_SERVER_PROGRAM, "--listen",
                                        "127.0.0.1:0"};
  arguments.insert(arguments.end(), launch.flags.begin(), launch.flags.end());
  std::vector<std::string> environment = launch.environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!absl::StartsWith(*variable, "LOCALMASS_")) {
      environment.emplace_back(*variable);
    }
  }
  const std::vector<char*> argv = Pointers(arguments);
  const std::vector<char*> envp = Pointers(environment);
  const std::string out = folder_ / "stdout";
  const std::string err = folder_ / "stderr";

  pid_ = fork();
  if (pid_ < 0) std::abort();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(creat(out.c_str(), 0600), STDOUT_FILENO);
    dup2(creat(err.c_str(), 0600), STDERR_FILENO);
    const auto bytes = static_cast<rlim_t>(launch.address_space_limit);
    const rlimit limit = {bytes, bytes};
    if (bytes > 0) setrlimit(RLIMIT_AS, &limit);
    if (launch.open_files) setrlimit(RLIMIT_NOFILE, &*launch.open_files);
    std::signal(SIGHUP, launch.under_nohup ? SIG_IGN : SIG_DFL);
    if (launch.on_one_cpu) StayOnThisCpu();
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  Eventually(
      [&] { return absl::EndsWith(ReadFile(out), "\n") || HasExited(); });
}

ServerProcess::~ServerProcess() {
  Signal(SIGKILL);
  Wait();
}

std::string ServerProcess::address(const std::string& kind) const {
  return After(kind + " on ", ReadFile(folder_ / "stdout"));
}

std::string ServerProcess::Scrape() const {
  const std::string reply =
      RawConnection(address("metrics"), "GET /metrics HTTP/1.0\r\n\r\n")
          .ReadAll();
  const size_t blank_line = reply.find("\r\n\r\n");
  return blank_line == std::string::npos ? "" : reply.substr(blank_line + 4);
}

bool ServerProcess::Shows(const std::string& line) const {
  return Eventually(
      [&] { return absl::StrContains(Scrape(), "\n" + line + "\n"); });
}

int64_t ServerProcess::MemoryBytes(const std::string& name) const {
  const std::string status = ReadFile(absl::StrCat("/proc/", pid_, "/status"));
  return 1024 * std::stoll(After(name + ":", status));
}

void ServerProcess::Signal(int signal) const {
  if (!exit_code_) kill(pid_, signal);
}

int ServerProcess::Wait() {
  Eventually([this] { return HasExited(); });
  return exit_code_.value_or(-1);
}

bool ServerProcess::HasExited() {
  int status = 0;
  if (!exit_code_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  return exit_code_.has_value();
}

}  // namespace localmass::server
