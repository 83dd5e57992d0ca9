set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
foldpost_library(cycle_model delivery science)
foldpost_program(cycle-engine cycle_model program)
add_dependencies(bench-programs cycle-engine)
