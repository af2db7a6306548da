# The tests see the package only as pip installs it.
set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
add_test(NAME python_install
  COMMAND ${LOCALMASS_PYTHON} -m pip install --no-index --no-deps
    --no-build-isolation --upgrade --target ${site}
    ${CMAKE_CURRENT_SOURCE_DIR}/..)
add_test(NAME python
  COMMAND ${LOCALMASS_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python_install PROPERTIES
  FIXTURES_SETUP python_package LABELS client)
set_tests_properties(python PROPERTIES
  FIXTURES_REQUIRED python_package LABELS client TIMEOUT 600
  ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${site};PATH=path_list_prepend:$<TARGET_FILE_DIR:localmass-server>")
