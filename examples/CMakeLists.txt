set(villin ${PROJECT_BINARY_DIR}/examples/villin)
add_custom_command(OUTPUT ${villin}/state.xml
  COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/villin/prepare.py ${villin}
  DEPENDS villin/prepare.py
  COMMENT "Preparing villin in water" VERBATIM)
add_custom_target(villin ALL DEPENDS ${villin}/state.xml)
