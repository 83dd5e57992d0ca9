file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_tests})
foldpost_configure(unit-tests client scheduling doctest::doctest)

add_library(shifted-clock MODULE system/shifted_clock.cpp)
target_compile_options(shifted-clock PRIVATE -fPIC)

set_target_properties(unit-tests shifted-clock PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_custom_target(test-programs DEPENDS unit-tests shifted-clock)
