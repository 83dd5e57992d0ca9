set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_tests})
foldpost_configure(unit-tests admin client core scheduling doctest::doctest)

# Libraries that the tests slip under a program. They are loaded before any sanitizer's runtime, and
# into programs that have none.
function(stand_in name source)
  add_library(${name} MODULE ${source})
  target_compile_options(${name} PRIVATE -fPIC -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_include_directories(${name} SYSTEM PRIVATE ${OPENMM_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(test-programs ${name})
endfunction()
add_custom_target(test-programs DEPENDS unit-tests simulator power-cut bench-programs)
stand_in(gpu-disguise system/drivers/gpu_disguise.cpp)
stand_in(nvidia system/drivers/nvidia.cpp)
stand_in(prowler system/drivers/prowler.cpp)
stand_in(shifted-clock system/shifted_clock.cpp)

add_subdirectory(sim)
add_subdirectory(power_cut)
add_dependencies(bench-programs shifted-clock)
