foldpost_library(core runner science xml OpenMM chemfiles ${CMAKE_DL_LIBS})
# See number_text.cpp.
foreach(function strtod2 g_fmt)
  target_link_options(core INTERFACE LINKER:--undefined=${function},--export-dynamic-symbol=${function})
endforeach()
add_subdirectory(checks)
foldpost_program(foldpost-core checks program)
