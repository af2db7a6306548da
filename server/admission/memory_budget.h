#ifndef LOCALMASS_SERVER_ADMISSION_MEMORY_BUDGET_H_
#define LOCALMASS_SERVER_ADMISSION_MEMORY_BUDGET_H_

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"

namespace localmass::server {

// The memory that calls in flight may hold together. Threads may share it.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t total_bytes) : total_bytes_(total_bytes) {}

  int64_t reserved_bytes() const { return reserved_bytes_; }

 private:
  friend class MemoryReservation;
  const int64_t total_bytes_;
  std::atomic<int64_t> reserved_bytes_ = 0;
};

// One call's share of a budget, given back when it is destroyed.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryBudget& budget) : budget_(budget) {}
  ~MemoryReservation() { ShrinkTo(0); }
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;

  // Sets the share, or leaves it and fails: with INVALID_ARGUMENT if `bytes`
  // could never fit, and with UNAVAILABLE if they do not fit now.
  absl::Status Resize(double bytes);

  // Gives back whatever exceeds `bytes`.
  void ShrinkTo(int64_t bytes);

  int64_t peak_bytes() const { return peak_bytes_; }

 private:
  MemoryBudget& budget_;
  int64_t bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_MEMORY_BUDGET_H_
