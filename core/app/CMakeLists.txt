foldpost_library(core checks core_import core_run program)
foldpost_program(foldpost-core core)
