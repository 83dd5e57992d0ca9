foldpost_program(foldpost-gpu-check runner science program)
set_target_properties(foldpost-gpu-check PROPERTIES EXCLUDE_FROM_ALL ON)

cmake_path(GET OPENMM_INCLUDE_DIR PARENT_PATH toolchain)
set(archive ${PROJECT_BINARY_DIR}/dist/foldpost-gpu-check.tar.gz)
add_custom_command(OUTPUT ${archive} ${PROJECT_BINARY_DIR}/gpu-check/run
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack.sh ${PROJECT_BINARY_DIR} ${toolchain}
  DEPENDS pack.sh run.sh foldpost-core foldpost-gpu-check villin
  COMMENT "Packing the GPU check" VERBATIM)
add_custom_target(gpu-check-pack DEPENDS ${archive})
