find_package(absl CONFIG REQUIRED)

add_executable(localmass-render main.cc render.cc)
target_include_directories(localmass-render PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(localmass-render PRIVATE localmass::html localmass::report
  absl::statusor)
