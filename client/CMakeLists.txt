add_subdirectory(cpp)

if(LOCALMASS_BUILD_PROGRAMS)
  add_executable(localmass-probe probe/main.cc)
  target_link_libraries(localmass-probe PRIVATE localmass::client)

  add_subdirectory(io)
  add_subdirectory(report)
  add_subdirectory(report/html)
  add_subdirectory(cli)
  if(LOCALMASS_BUILD_TESTS)
    add_subdirectory(python/tests)
  endif()
endif()
