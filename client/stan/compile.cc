#include "client/stan/compile.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/stan/messages.h"
#include "client/stan/texts.h"

namespace localmass::stan {
namespace {

// The script gets a process group of its own, which this line ends as soon as
// the pipe on descriptor 3 closes. So no signal handler is needed here.
constexpr char kLifeline[] =
    "(read -r _ <&3; kill -TERM 0) >/dev/null 2>&1 &\n";

constexpr std::string_view kCompilingLine = "compiling\n";
constexpr int kExitWrongProgram = 3;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Close(); }

  int number() const { return number_; }
  void Close() {
    if (number_ >= 0) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

struct Pipe {
  static Pipe Open() {
    std::array<int, 2> ends = {-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) ends = {-1, -1};
    return {Descriptor(ends[0]), Descriptor(ends[1])};
  }

  Descriptor out;
  Descriptor in;
};

// Returns false at the end.
bool ReadMore(const Descriptor& from, std::string& text) {
  std::array<char, 4096> buffer;
  const ssize_t size = read(from.number(), buffer.data(), buffer.size());
  if (size > 0) text.append(buffer.data(), size);
  return size > 0 || (size < 0 && errno == EINTR);
}

// The script's descriptors 0 to 3 are copies of `descriptors`.
absl::StatusOr<pid_t> StartScript(std::string program,
                                  const std::array<int, 4>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  int error = 0;
  for (int i = 0; i < 4 && error == 0; ++i)
    error = posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::string shell = "/bin/sh";
  std::string flag = "-c";
  std::string script = absl::StrCat(kLifeline, kScriptText);
  const std::array<char*, 6> arguments = {shell.data(),   flag.data(),
                                          script.data(),  shell.data(),
                                          program.data(), nullptr};
  pid_t child = 0;
  if (error == 0) {
    error = posix_spawn(&child, shell.c_str(), &actions, &attributes,
                        arguments.data(), environ);
  }
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start /bin/sh");
  return child;
}

}  // namespace

absl::StatusOr<std::string> Compile(const std::string& program,
                                    absl::FunctionRef<void()> on_compiling) {
  const absl::string_view bridge = kBridgeText;
  const Descriptor input(memfd_create("bridge", MFD_CLOEXEC));
  Pipe output = Pipe::Open();
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  const Pipe lifeline = Pipe::Open();
  if (pwrite(input.number(), bridge.data(), bridge.size(), 0) < 0)
    return absl::ErrnoToStatus(errno, "cannot prepare to compile");
  const absl::StatusOr<pid_t> child =
      StartScript(program, {input.number(), output.in.number(), errors.number(),
                            lifeline.out.number()});
  if (!child.ok()) return child.status();
  output.in.Close();

  std::string library;
  while (ReadMore(output.out, library)) {
    if (!library.starts_with(kCompilingLine)) continue;
    library.erase(0, kCompilingLine.size());
    on_compiling();
  }
  int ending = 0;
  while (waitpid(*child, &ending, 0) < 0 && errno == EINTR) continue;
  if (library.ends_with('\n')) return library.substr(0, library.size() - 1);

  std::string message;
  lseek(errors.number(), 0, SEEK_SET);
  while (ReadMore(errors, message)) continue;
  if (message.empty()) return absl::AbortedError("the compiler was stopped");
  return WIFEXITED(ending) && WEXITSTATUS(ending) == kExitWrongProgram
             ? absl::InvalidArgumentError(PlainLine(message))
             : absl::FailedPreconditionError(PlainLine(message));
}

}  // namespace localmass::stan
