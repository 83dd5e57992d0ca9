foldpost_library(engine runner science OpenMM OpenMMAmoeba OpenMMDrude chemfiles ${CMAKE_DL_LIBS})
# See number_text.cpp.
foreach(function strtod2 g_fmt)
  target_link_options(engine INTERFACE LINKER:--undefined=${function},--export-dynamic-symbol=${function})
endforeach()
# As chemfiles itself is built. With std::string_view, its Format.hpp clashes with fmt.
target_compile_definitions(engine PRIVATE nssv_CONFIG_SELECT_STRING_VIEW=nssv_STRING_VIEW_NONSTD)
# The CPU platform's headers name each other without their folders.
target_include_directories(engine SYSTEM PRIVATE
  ${OPENMM_INCLUDE_DIR}/openmm/cpu ${OPENMM_INCLUDE_DIR}/openmm/reference)
