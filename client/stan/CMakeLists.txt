find_package(absl CONFIG REQUIRED)

# An installed program has no source tree, so it carries these two texts.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bridge.cc compile.sh)
file(READ bridge.cc bridge_text)
file(READ compile.sh script_text)
configure_file(texts.h.in ${PROJECT_BINARY_DIR}/stan/client/stan/texts.h @ONLY)

localmass_library(stan
  SOURCES argument.cc compile.cc messages.cc model.cc
  PUBLIC localmass::draws_files
  PRIVATE absl::cleanup ${CMAKE_DL_LIBS})
target_include_directories(localmass_stan PRIVATE ${PROJECT_BINARY_DIR}/stan)
