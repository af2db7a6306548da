find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_path(NETCDF_INCLUDE_DIR netcdf.h REQUIRED)
find_library(NETCDF_LIBRARY netcdf REQUIRED)
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)

localmass_library(draws_files
  SOURCES arrays.cc arviz.cc bookkeeping.cc box.cc box_reader.cc coda.cc
    columns.cc csv.cc draw_store.cc file_source.cc files.cc getdist.cc layers.cc
    long_table.cc netcdf_labels.cc network.cc npy.cc npz.cc number_type.cc
    numpy.cc pytorch.cc read.cc rename.cc safetensors.cc sample.cc
    scratch_file.cc select.cc shards.cc slice.cc source.cc stan.cc
    table_parts.cc tensor_formula.cc tensor_recipe.cc variable.cc weights.cc
    wide_table.cc
  PUBLIC localmass::client_parts localmass::core_naming localmass::io
  PRIVATE localmass::core_formula absl::cleanup absl::time
    nlohmann_json::nlohmann_json
    ${NETCDF_LIBRARY} ${LIBZIP_LIBRARY})
target_include_directories(localmass_draws_files SYSTEM
  PUBLIC ${NETCDF_INCLUDE_DIR} ${LIBZIP_INCLUDE_DIR})

localmass_test(draws_files
  SOURCES arrays_test.cc csv_test.cc network_test.cc read_test.cc
  DEPS localmass::draws_files ${NETCDF_LIBRARY} ${LIBZIP_LIBRARY}
  LABELS client)

foreach(format IN ITEMS coda csv numpy safetensors)
  localmass_fuzzer(${format}
    SOURCES fuzz/${format}_fuzzer.cc
    DEPS localmass::draws_files
    CORPUS fuzz/${format}_seeds)
endforeach()
