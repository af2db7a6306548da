find_package(absl CONFIG REQUIRED)
find_package(Threads REQUIRED)

localmass_library(core
  SOURCES exec/thread_pool.cc
  PUBLIC absl::function_ref absl::status absl::statusor
  PRIVATE Threads::Threads)
target_include_directories(localmass_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

localmass_test(thread_pool SOURCES exec/thread_pool_test.cc DEPS localmass::core)
