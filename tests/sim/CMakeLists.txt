foldpost_library(sim intake)
foldpost_program(simulator sim program)
