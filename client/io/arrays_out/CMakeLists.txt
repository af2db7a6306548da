find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

localmass_library(arrays_out
  SOURCES array_writer.cc npz_layout.cc safetensors_layout.cc
  PUBLIC localmass::io
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
