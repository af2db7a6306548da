if(NOT TARGET localmass::draws_files)
  return()
endif()

# versus_pandas.py drives it.
add_executable(bench-read-draws read_draws.cc)
target_include_directories(bench-read-draws PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench-read-draws PRIVATE localmass::draws_files)
