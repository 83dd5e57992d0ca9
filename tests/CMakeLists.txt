set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_tests})
foldpost_configure(unit-tests admin client core scheduling doctest::doctest)

# It is loaded before any sanitizer's runtime, and into programs that have none.
add_library(shifted-clock MODULE system/shifted_clock.cpp)
target_compile_options(shifted-clock PRIVATE -fPIC -fno-sanitize=all)
target_link_options(shifted-clock PRIVATE -fno-sanitize=all)

add_subdirectory(sim)
add_subdirectory(power_cut)
add_custom_target(test-programs DEPENDS unit-tests shifted-clock simulator power-cut bench-programs)
