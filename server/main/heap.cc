#include "server/main/heap.h"

#include <malloc.h>
#include <sys/resource.h>

namespace localmass::server {

void ConfigureHeap() {
#ifdef __GLIBC__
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
