# against_scipy.py runs the first.

find_package(absl CONFIG REQUIRED)

foreach(name IN ITEMS pooled families audit)
  add_executable(bench-network-${name} ${name}.cc)
  target_include_directories(bench-network-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(bench-network-${name}
    PRIVATE localmass::core absl::str_format)
endforeach()
