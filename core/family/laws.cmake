# Lists the files in laws/ as the families: log_normal.cc defines
# kLogNormalFamily, and so on.
file(GLOB law_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/laws/*.cc)
set(family_names)
foreach(file IN LISTS law_files)
  cmake_path(GET file STEM stem)
  string(REPLACE "_" ";" words ${stem})
  set(name k)
  foreach(word IN LISTS words)
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND name ${initial}${rest})
  endforeach()
  list(APPEND family_names ${name}Family)
endforeach()
list(JOIN family_names ", &" family_addresses)
list(JOIN family_names ", " family_names)
configure_file(${CMAKE_CURRENT_LIST_DIR}/all_families.cc.in all_families.cc @ONLY)
target_sources(localmass_core_family PRIVATE
  ${law_files} ${CMAKE_CURRENT_BINARY_DIR}/all_families.cc)
# Each law is compiled alone, so that a new one may use any names.
set_source_files_properties(${law_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
