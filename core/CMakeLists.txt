foldpost_library(core runner science xml OpenMM chemfiles ${CMAKE_DL_LIBS})
foldpost_program(foldpost-core core program)
