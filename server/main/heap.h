// Fits the allocator to a long-lived process with a memory limit.
#ifndef LOCALMASS_SERVER_MAIN_HEAP_H_
#define LOCALMASS_SERVER_MAIN_HEAP_H_

namespace localmass::server {

// Must come before any thread starts.
void ConfigureHeap();

// Gives the system what a burst of large calls left free in the heap.
void ReturnFreeMemory();

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_MAIN_HEAP_H_
