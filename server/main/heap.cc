#include "server/main/heap.h"

#include <malloc.h>
#include <sys/resource.h>

namespace localmass::server {

void ConfigureHeap() {
#ifdef __GLIBC__
  // Otherwise each large call returns its pages, and the next faults them in
  // again. These are the values at which glibc's own adjustment stops.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);

  // Each thread's arena claims 64 MiB of addresses, used or not.
  rlimit addresses;
  if (getrlimit(RLIMIT_AS, &addresses) == 0 &&
      addresses.rlim_cur != RLIM_INFINITY) {
    mallopt(M_ARENA_MAX, 1);
  }
#endif
}

void ReturnFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace localmass::server
