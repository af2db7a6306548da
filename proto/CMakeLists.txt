# Debian's protobuf has no package configuration; newer ones need theirs.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# proto_library(NAME MESSAGES files... SERVICE file), without the .proto ending.
function(proto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SERVICE" "MESSAGES")
  set(schemas "")
  set(sources ${generated}/${arg_SERVICE}.grpc.pb.cc)
  set(headers ${generated}/${arg_SERVICE}.grpc.pb.h)
  foreach(stem IN LISTS arg_MESSAGES arg_SERVICE)
    list(APPEND schemas ${stem}.proto)
    list(APPEND sources ${generated}/${stem}.pb.cc)
    list(APPEND headers ${generated}/${stem}.pb.h)
  endforeach()
  add_custom_command(OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I . --cpp_out=${generated} ${schemas}
    COMMAND protobuf::protoc -I . --grpc_out=${generated}
      --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
      ${arg_SERVICE}.proto
    DEPENDS ${schemas}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  localmass_library(${name} HEADER_SET none SOURCES ${sources}
    PUBLIC gRPC::grpc++ protobuf::libprotobuf)
  target_include_directories(localmass_${name} SYSTEM PUBLIC
    $<BUILD_INTERFACE:${generated}>)
  target_compile_options(localmass_${name} PRIVATE -w)
  # Nothing refers to a schema without messages, so on its own the linker would
  # drop it, and reflection would not know the service.
  set_target_properties(localmass_${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(
    ${generated}/${arg_SERVICE}.pb.cc ${generated}/${arg_SERVICE}.grpc.pb.cc
    PROPERTIES UNITY_GROUP service)
endfunction()

proto_library(proto
  MESSAGES
    localmass/v1/audit localmass/v1/ball_mass localmass/v1/batch
    localmass/v1/bayes_factor localmass/v1/common localmass/v1/coordinate_masses
    localmass/v1/mass_index localmass/v1/measure localmass/v1/model
    localmass/v1/re_kl localmass/v1/user_model
  SERVICE localmass/v1/service)

# Apart from localmass::proto, because a program may hold only one copy of a
# schema, and many have this one already.
proto_library(health_proto SERVICE grpc/health/v1/health)

set(schema_headers <localmass/v1/service.grpc.pb.h> <filesystem>)
localmass_header_set(schema HEADERS ${schema_headers} DEPS localmass::proto)
if(LOCALMASS_BUILD_TESTS)
  localmass_header_set(schema_test HEADERS ${schema_headers} <gmock/gmock.h>
    DEPS localmass::proto GTest::gmock OPTIONS ${localmass_test_options})
endif()
