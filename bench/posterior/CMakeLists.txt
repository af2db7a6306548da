add_executable(bench-posterior-coverage coverage.cc)
target_link_libraries(bench-posterior-coverage PRIVATE core_cases)

# against_numpy.py runs this.
add_executable(bench-posterior-curve curve.cc)
target_link_libraries(bench-posterior-curve PRIVATE core_cases)
