find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
find_library(LIBCSV_LIBRARY csv REQUIRED)

localmass_library(io
  SOURCES cell.cc cells_in_place.cc csv_rows.cc curve.cc file_bytes.cc
    formula_names.cc json.cc measure_argument.cc message_file.cc numbers.cc
    replace_file.cc short_form.cc table.cc table_column.cc table_layout.cc text.cc
  PUBLIC localmass::client absl::function_ref absl::span absl::strings
  PRIVATE absl::cleanup absl::cord nlohmann_json::nlohmann_json ${LIBCSV_LIBRARY})
target_include_directories(localmass_io SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})

localmass_test(io
  SOURCES curve_test.cc formula_names_test.cc measure_argument_test.cc
    replace_file_test.cc short_form_test.cc
  DEPS localmass::io
  LABELS client)

foreach(parser IN ITEMS curve json measure radii)
  localmass_fuzzer(${parser}
    SOURCES fuzz/${parser}_fuzzer.cc
    DEPS localmass::io
    CORPUS fuzz/${parser}_seeds)
endforeach()

add_subdirectory(arrays_out)
add_subdirectory(draws)
add_subdirectory(model)
