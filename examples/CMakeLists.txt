# The examples as tests. consumer/check builds the same ones from outside.

foreach(part IN ITEMS client core embedded)
  add_executable(use_${part} consumer/use_${part}.cc)
  target_link_libraries(use_${part} PRIVATE localmass::${part})
  set_target_properties(use_${part} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(use_embedded PRIVATE localmass::client)

add_test(NAME readme COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-readme
  $<TARGET_FILE:localmass-server> ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo
  $<TARGET_FILE_DIR:localmass>)
add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-findings)
set_tests_properties(examples PROPERTIES ENVIRONMENT_MODIFICATION
  "PYTHON=set:${LOCALMASS_PYTHON};PATH=path_list_prepend:$<TARGET_FILE_DIR:localmass>")
set_tests_properties(readme demo examples PROPERTIES LABELS examples TIMEOUT 300)
