set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_tests})
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# It would name cases by their line, which files that are compiled together share.
target_compile_definitions(unit-tests PRIVATE DOCTEST_COUNTER=__COUNTER__)
foldpost_configure(unit-tests admin_import client_status core_import core_run fetch fleet_simulation
  issuing monitoring publishing web doctest::doctest)

# Libraries that the tests slip under a program. They are loaded before any sanitizer's runtime, and
# into programs that have none.
function(stand_in name)
  add_library(${name} MODULE ${ARGN})
  target_compile_options(${name} PRIVATE -fPIC -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_include_directories(${name} SYSTEM PRIVATE ${OPENMM_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(test-programs ${name})
endfunction()
add_custom_target(test-programs DEPENDS unit-tests simulator power-cut bench-programs)
stand_in(gpu-disguise system/drivers/gpu_disguise.cpp)
stand_in(nvidia system/drivers/nvidia/cards.cpp system/drivers/nvidia/execution.cpp)
# It has the functions of driver 535 and no others, so OpenMM's plugins fail on it as they would there.
cmake_path(GET OPENMM_INCLUDE_DIR PARENT_PATH toolchain)
set(driver_535 ${toolchain}-cuda-compiler/targets/x86_64-linux)
target_include_directories(nvidia SYSTEM PRIVATE ${driver_535}/include)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${driver_535}/lib/stubs/libcuda.so
  OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " cu[A-Z][A-Za-z0-9_]+" functions "${exports}")
foreach(function ${functions})
  string(APPEND unsupported "extern \"C\" [[gnu::weak]] int${function}() { return 801; }\n")
endforeach()
foreach(function Plan3d Destroy SetStream ExecC2C ExecC2R ExecR2C ExecD2Z ExecZ2D ExecZ2Z)
  string(APPEND unsupported "extern \"C\" int cufft${function}() { return 0; }\n")
endforeach()
file(CONFIGURE OUTPUT unsupported.cpp @ONLY CONTENT "@unsupported@\n")
target_sources(nvidia PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/unsupported.cpp)
target_link_options(nvidia PRIVATE LINKER:-soname,libcuda.so.1)
stand_in(prowler system/drivers/prowler.cpp)
stand_in(waiting-time system/drivers/waiting_time.cpp)
# The fortified headers define the function that it replaces.
target_compile_options(waiting-time PRIVATE -U_FORTIFY_SOURCE)
stand_in(shifted-clock system/shifted_clock.cpp)
stand_in(late-wakeups system/late_wakeups.cpp)
add_executable(without-landlock system/without_landlock.cpp)
add_dependencies(test-programs without-landlock)

add_subdirectory(sim)
add_subdirectory(power_cut)
add_dependencies(bench-programs shifted-clock nvidia)
