#ifndef LOCALMASS_SERVER_ADMISSION_STREAM_THREADS_H_
#define LOCALMASS_SERVER_ADMISSION_STREAM_THREADS_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "absl/status/status.h"

namespace localmass::server {

// A thread for each stream, apart from the pool, on which it may wait for its
// caller.
class StreamThreads {
 public:
  // The threads are `niceness` lower in priority than whoever starts them.
  StreamThreads(int64_t max_streams, int niceness)
      : max_streams_(max_streams), niceness_(niceness) {}
  // Waits for them all.
  ~StreamThreads();

  // UNAVAILABLE if there is no room for another. It never blocks.
  absl::Status Start(std::function<void()> body);

 private:
  void Retire(std::list<std::thread>::iterator self);

  const int64_t max_streams_;
  const int niceness_;
  std::mutex mutex_;
  std::condition_variable retired_;
  std::list<std::thread> running_;
  std::thread last_retired_;  // Each thread joins the one before it.
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_STREAM_THREADS_H_
