#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "client/cli/run.h"
#include "client/io/replace_file.h"

namespace {

void TidyUpAndEnd(int signal) {
  // NOLINTNEXTLINE(bugprone-signal-handler): it only calls unlink.
  localmass::io::RemoveUnfinishedFile();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int main(int argc, char** argv) {
  // gRPC's own log would come before, and repeat, the one line of a failure.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
#ifdef __GLIBC__
  // Each part's buffers then reuse the last one's memory. By default glibc
  // gives it back, and half of a large network's time goes on page faults.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
  // A closed pipe or a limit on a file's size must not end the program before
  // it has written its files and tidied up. Once unblocked, SIGPIPE does as
  // usual.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t closed_pipe;
  sigemptyset(&closed_pipe);
  sigaddset(&closed_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &closed_pipe, nullptr);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    // One that was ignored, as under nohup, stays so.
    if (std::signal(signal, SIG_IGN) != SIG_IGN)
      std::signal(signal, TidyUpAndEnd);
  }
  const int exit_code = localmass::cli::Run(
      {argv + 1, argv + argc},
      {std::cin, std::cout, std::cerr, isatty(STDERR_FILENO) == 1});
  if (!std::cout) pthread_sigmask(SIG_UNBLOCK, &closed_pipe, nullptr);
  return exit_code;
}
