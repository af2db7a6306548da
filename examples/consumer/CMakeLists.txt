# A project that uses localmass. By default it finds an installed copy:
#
#   cmake -S . -B build [-DCMAKE_PREFIX_PATH=/where/it/is]
#
# With -DLOCALMASS_GIT_URL=... it fetches and builds one. Either way,
# -DLOCALMASS_CORE_ONLY=ON does without gRPC and protobuf.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)  # gRPC's packages need C.

if(LOCALMASS_GIT_URL)
  set(LOCALMASS_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(localmass
    GIT_REPOSITORY ${LOCALMASS_GIT_URL}
    GIT_TAG ${LOCALMASS_GIT_TAG})
  FetchContent_MakeAvailable(localmass)
elseif(LOCALMASS_CORE_ONLY)
  find_package(localmass 0.1 REQUIRED COMPONENTS core)
else()
  find_package(localmass 0.1 REQUIRED)
endif()

add_executable(use_core use_core.cc)
target_link_libraries(use_core PRIVATE localmass::core)

if(NOT LOCALMASS_CORE_ONLY)
  add_executable(use_client use_client.cc)
  target_link_libraries(use_client PRIVATE localmass::client)

  add_executable(use_embedded use_embedded.cc)
  target_link_libraries(use_embedded PRIVATE localmass::client localmass::embedded)
endif()
