#include "server/runtime/listener.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace localmass::server {
namespace {

using std::chrono::milliseconds;

constexpr int kAcceptsAtOnce = 64;
// While the port is full or accept fails, no event says that this has ended.
constexpr milliseconds kRecheckPeriod(100);
// Data that a peer leaves unacknowledged for this long ends its connection.
constexpr int kLostPeerMilliseconds = 20'000;

// 0 if the descriptor is closed, or is not a socket.
ino_t SocketInode(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode)
             ? status.st_ino
             : 0;
}

bool WatchForInput(const FileDescriptor& events, int descriptor) {
  epoll_event event = {.events = EPOLLIN, .data = {.fd = descriptor}};
  return epoll_ctl(events.get(), EPOLL_CTL_ADD, descriptor, &event) == 0;
}

// Other errors of accept concern only the one connection.
bool IsShortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS ||
         error == ENOMEM;
}

}  // namespace

Listener::Listener(BoundAddress bound, ListenerOptions options,
                   HandOver hand_over)
    : bound_(std::move(bound)),
      options_(std::move(options)),
      hand_over_(std::move(hand_over)),
      events_(epoll_create1(EPOLL_CLOEXEC)),
      stop_(eventfd(0, EFD_CLOEXEC)) {}

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(
    BoundAddress bound, ListenerOptions options, HandOver hand_over) {
  std::unique_ptr<Listener> self(
      new Listener(std::move(bound), std::move(options), std::move(hand_over)));
  bool watching = WatchForInput(self->events_, self->stop_.get());
  for (const FileDescriptor& socket : self->bound_.sockets) {
    watching = watching && WatchForInput(self->events_, socket.get());
  }
  if (!watching) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", self->address(), ": too few file descriptors"));
  }
  self->thread_ = std::thread(&Listener::Run, self.get());
  return self;
}

Listener::~Listener() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

ConnectionCounts Listener::CountConnections() {
  const std::lock_guard lock(mutex_);
  ForgetClosed();
  counts_.open = open();
  return counts_;
}

void Listener::Run() {
  std::array<epoll_event, kAcceptsAtOnce> ready;
  for (int wait = -1;;) {
    const int count =
        epoll_wait(events_.get(), ready.data(), ready.size(), wait);
    std::unique_lock lock(mutex_);
    for (int i = 0; i < count; ++i) {
      const int descriptor = ready[i].data.fd;
      if (descriptor == stop_.get()) return;
      const auto silent = silent_by_number_.find(descriptor);
      if (silent != silent_by_number_.end()) HandOverOrClose(silent->second);
    }
    while (FindOldestSilent() && silent_.front().deadline <= Clock::now()) {
      Remove(silent_.begin());
      ++counts_.timed_out;
    }
    milliseconds rest(0);
    for (const FileDescriptor& socket : bound_.sockets) {
      // Far from the bound, a count that is too high does no harm.
      if (options_.closes_oldest ||
          open() + kAcceptsAtOnce >= options_.max_connections) {
        ForgetClosed();
      }
      rest = std::max(rest, AcceptFrom(socket.get()));
    }
    if (options_.closes_oldest) HangUpOldest();
    ReportChange();
    wait = MillisecondsToWait();
    lock.unlock();
    std::this_thread::sleep_for(rest);
  }
}

int Listener::MillisecondsToWait() const {
  if (!counts_.accepting || accept_error_ != 0) return kRecheckPeriod.count();
  if (silent_.empty()) return -1;
  const auto left =
      std::chrono::ceil<milliseconds>(silent_.front().deadline - Clock::now());
  return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

milliseconds Listener::AcceptFrom(int listening) {
  for (int i = 0; i < kAcceptsAtOnce; ++i) {
    const bool can_displace = FindOldestSilent();
    const bool full = open() >= options_.max_connections;
    // Those that were hung up will be closed in a moment.
    if (full && !can_displace && options_.closes_oldest) return milliseconds(1);

    FileDescriptor socket(
        accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    const int error = socket.is_open() ? 0 : errno;
    if (IsShortage(error) && !can_displace) {
      accept_error_ = error;
      return kRecheckPeriod;
    }
    accept_error_ = 0;
    if (error == EAGAIN) break;
    if (error != 0 && !IsShortage(error)) continue;
    if (full && !can_displace) {
      ++counts_.refused;
      continue;
    }
    if (full || error != 0) {
      Remove(silent_.begin());
      ++counts_.displaced;
    }
    if (error == 0) Hold(std::move(socket), listening);
  }
  return milliseconds(0);
}

void Listener::Hold(FileDescriptor socket, int listening) {
  const int number = socket.get();
  handed_.erase(number);
  if (!WatchForInput(events_, number)) {
    ++counts_.refused;
    return;
  }
  const int yes = 1;
  setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
  setsockopt(number, IPPROTO_TCP, TCP_USER_TIMEOUT, &kLostPeerMilliseconds,
             sizeof(kLostPeerMilliseconds));
  silent_by_number_[number] = silent_.insert(
      silent_.end(),
      {std::move(socket), listening,
       Clock::now() + absl::ToChronoMilliseconds(options_.max_handshake_time)});
}

bool Listener::HandOverOrClose(SilentList::iterator silent) {
  const int number = silent->socket.get();
  char first = 0;
  const ssize_t received = recv(number, &first, 1, MSG_PEEK);
  if (received < 0 && errno == EAGAIN) return false;
  if (received <= 0) {
    Remove(silent);
    return true;
  }
  epoll_ctl(events_.get(), EPOLL_CTL_DEL, number, nullptr);
  handed_[number] = {.inode = SocketInode(number), .order = next_order_++};
  hand_over_(std::move(silent->socket), silent->listening);
  silent_by_number_.erase(number);
  silent_.erase(silent);
  return true;
}

bool Listener::FindOldestSilent() {
  while (!silent_.empty() && HandOverOrClose(silent_.begin())) {
  }
  return !silent_.empty();
}

void Listener::Remove(SilentList::iterator silent) {
  epoll_ctl(events_.get(), EPOLL_CTL_DEL, silent->socket.get(), nullptr);
  silent_by_number_.erase(silent->socket.get());
  silent_.erase(silent);
}

void Listener::ForgetClosed() {
  std::erase_if(handed_, [](const auto& entry) {
    return SocketInode(entry.first) != entry.second.inode;
  });
}

// Half of the room is kept for connections that are new or on their way out.
void Listener::HangUpOldest() {
  std::vector<std::pair<int64_t, int>> by_age;
  for (const auto& [number, handed] : handed_) {
    if (!handed.hung_up) by_age.emplace_back(handed.order, number);
  }
  std::sort(by_age.begin(), by_age.end());
  const int64_t excess = std::ssize(by_age) - options_.max_connections / 2;
  for (int64_t i = 0; i < excess; ++i) {
    const int number = by_age[i].second;
    // The owner may close the number at any moment, but not this copy.
    const FileDescriptor copy(fcntl(number, F_DUPFD_CLOEXEC, 0));
    if (SocketInode(copy.get()) != handed_[number].inode) continue;
    shutdown(copy.get(), SHUT_RDWR);
    handed_[number].hung_up = true;
    ++counts_.displaced;
  }
}

void Listener::ReportChange() {
  const bool full = std::ssize(handed_) >= options_.max_connections;
  const bool accepting = !full && accept_error_ == 0;
  // At the bound, each client that leaves would otherwise make two reports.
  if (accepting == counts_.accepting ||
      (accepting && Clock::now() < next_report_)) {
    return;
  }
  counts_.accepting = accepting;
  next_report_ = Clock::now() + kRecheckPeriod;
  if (!options_.on_accepting) return;
  if (accepting) return options_.on_accepting(absl::OkStatus());
  options_.on_accepting(absl::UnavailableError(
      full ? absl::StrCat("all ", options_.max_connections,
                          " connections are in use (max-connections)")
           : absl::StrCat("accept fails: ", std::strerror(accept_error_))));
}

}  // namespace localmass::server
