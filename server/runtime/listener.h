#ifndef LOCALMASS_SERVER_RUNTIME_LISTENER_H_
#define LOCALMASS_SERVER_RUNTIME_LISTENER_H_

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/runtime/address.h"
#include "server/runtime/descriptor.h"
#include "server/runtime/options.h"

namespace localmass::server {

// Accepts a port's connections, up to a bound, on a thread of its own. gRPC's
// listener has no bound, and in version 1.51 stops for good at its first error.
//
// A connection is handed over when its first byte arrives. Until then it cannot
// hold a call, so it may be closed to make room for a newer one.
class Listener {
 public:
  // Takes a socket that does not block, and the listening one that it came by.
  using HandOver = std::function<void(FileDescriptor socket, int listening)>;

  static absl::StatusOr<std::unique_ptr<Listener>> Start(
      BoundAddress bound, ListenerOptions options, HandOver hand_over);

  // Closes the port. Connections that were handed over stay open.
  ~Listener();

  // As given, but with the port that was bound.
  const std::string& address() const { return bound_.address; }
  ConnectionCounts CountConnections();

 private:
  using Clock = std::chrono::steady_clock;

  struct Silent {
    FileDescriptor socket;
    int listening;
    Clock::time_point deadline;
  };
  using SilentList = std::list<Silent>;

  // Its owner closes it without a word, and the number is then used again. The
  // inode tells whether the number still means this socket.
  struct Handed {
    ino_t inode;
    int64_t order;
    bool hung_up = false;
  };

  Listener(BoundAddress bound, ListenerOptions options, HandOver hand_over);

  void Run();
  int MillisecondsToWait() const;
  // Returns how long to rest before trying again.
  std::chrono::milliseconds AcceptFrom(int listening);
  void Hold(FileDescriptor socket, int listening);
  // False if the connection is still open and silent.
  bool HandOverOrClose(SilentList::iterator silent);
  // Leaves at the front a connection that is silent even now, if there is one.
  bool FindOldestSilent();
  void Remove(SilentList::iterator silent);
  void ForgetClosed();
  void HangUpOldest();
  void ReportChange();
  int64_t open() const { return std::ssize(silent_) + std::ssize(handed_); }

  const BoundAddress bound_;
  const ListenerOptions options_;
  const HandOver hand_over_;
  const FileDescriptor events_;
  const FileDescriptor stop_;

  std::mutex mutex_;
  SilentList silent_;  // The oldest first.
  std::map<int, SilentList::iterator> silent_by_number_;
  std::map<int, Handed> handed_;
  int64_t next_order_ = 0;
  int accept_error_ = 0;
  Clock::time_point next_report_;
  ConnectionCounts counts_;

  std::thread thread_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_LISTENER_H_
