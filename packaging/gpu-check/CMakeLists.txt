foldpost_library(gpu_check runner science)
foldpost_program(foldpost-gpu-check gpu_check program)
set_target_properties(gpu_check foldpost-gpu-check PROPERTIES EXCLUDE_FROM_ALL ON)

set(systems ${PROJECT_BINARY_DIR}/gpu-check-systems)
add_custom_command(OUTPUT ${systems}/apoa1/state.xml.gz
  COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/prepare_systems.py ${systems}
  DEPENDS prepare_systems.py
  COMMENT "Preparing DHFR and ApoA1" VERBATIM)
add_custom_target(gpu-check-systems DEPENDS ${systems}/apoa1/state.xml.gz)
