# The examples as tests. consumer/check builds the same ones from outside.

find_package(Eigen3 CONFIG REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(part IN ITEMS client core embedded)
  add_executable(use_${part} consumer/use_${part}.cc)
  target_link_libraries(use_${part} PRIVATE localmass::${part})
endforeach()
target_link_libraries(use_embedded PRIVATE localmass::client)
add_executable(with_eigen with_eigen.cc)
target_link_libraries(with_eigen PRIVATE localmass::client Eigen3::Eigen)

add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python
  -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_docs.py)
set_property(TEST docs PROPERTY ENVIRONMENT PYTHON=${LOCALMASS_PYTHON}
  PROGRAMS=$<TARGET_FILE_DIR:localmass> EXAMPLES=${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-findings)
set_tests_properties(examples PROPERTIES ENVIRONMENT_MODIFICATION
  "PYTHON=set:${LOCALMASS_PYTHON};PATH=path_list_prepend:$<TARGET_FILE_DIR:localmass>")
set_tests_properties(docs examples PROPERTIES LABELS examples TIMEOUT 300)
