foldpost_library(engine runner science OpenMM OpenMMAmoeba OpenMMDrude chemfiles ${CMAKE_DL_LIBS})
# See number_text.cpp.
foreach(function strtod2 g_fmt)
  target_link_options(engine INTERFACE LINKER:--undefined=${function},--export-dynamic-symbol=${function})
endforeach()
