#ifndef LOCALMASS_SERVER_RUNTIME_DESCRIPTOR_H_
#define LOCALMASS_SERVER_RUNTIME_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace localmass::server {

// Owns a file descriptor, or holds -1.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.Release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  // The caller must close it.
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_DESCRIPTOR_H_
