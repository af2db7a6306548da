# cmake --install, find_package(localmass) and the Debian package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/localmass)
get_property(not_installed GLOBAL PROPERTY LOCALMASS_LIBRARIES)

# Puts a library, and those of ours that it links, into an export set. The
# first set to need a library takes it.
function(install_with_dependencies library export)
  if(NOT library IN_LIST not_installed)
    return()
  endif()
  list(REMOVE_ITEM not_installed ${library})
  install(TARGETS ${library} EXPORT ${export}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  get_target_property(dependencies ${library} INTERFACE_LINK_LIBRARIES)
  foreach(dependency IN LISTS dependencies)
    if(dependency MATCHES "localmass::([a-z_]+)")
      install_with_dependencies(localmass_${CMAKE_MATCH_1} ${export})
    endif()
  endforeach()
  set(not_installed ${not_installed} PARENT_SCOPE)
endfunction()

# An export set each, so that finding the core does not need gRPC.
macro(install_component name headers)
  install_with_dependencies(localmass_${name} localmass-${name})
  install(EXPORT localmass-${name} NAMESPACE localmass::
    DESTINATION ${package_dir})
  install(DIRECTORY ${headers}/localmass TYPE INCLUDE)
  list(APPEND installed_components ${name})
endmacro()

install_component(core core/include)
if(NOT LOCALMASS_CORE_ONLY)
  install_component(client client/cpp/include)
  install_component(embedded server/include)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/generated/localmass
    TYPE INCLUDE FILES_MATCHING PATTERN *.h)
  install(DIRECTORY proto/localmass TYPE INCLUDE)
  install(FILES proto/service_config.json
    DESTINATION ${CMAKE_INSTALL_DATADIR}/localmass)
  if(LOCALMASS_BUILD_PROGRAMS)
    install(TARGETS localmass localmass-probe localmass-render localmass-server)
  endif()
endif()
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/localmass-config.cmake.in
  localmass-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(localmass-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  cmake/find-isl.cmake
  ${PROJECT_BINARY_DIR}/localmass-config.cmake
  ${PROJECT_BINARY_DIR}/localmass-config-version.cmake
  DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The localmass project")
set(CPACK_PACKAGE_DESCRIPTION
  "The gRPC server, the command line, and the C++ libraries with their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenBLAS for speed, and the rest for building against the libraries.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0-pthread, libabsl-dev, \
libgrpc++-dev, libhwy-dev, libisl-dev, libprotobuf-dev, libssl-dev, \
protobuf-compiler-grpc")
include(CPack)
