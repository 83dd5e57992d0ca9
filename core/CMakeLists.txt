foldpost_library(core runner science xml OpenMM chemfiles ${CMAKE_DL_LIBS})
add_subdirectory(checks)
foldpost_program(foldpost-core checks program)
