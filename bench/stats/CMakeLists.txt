set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
foldpost_library(stats_model server)
foldpost_program(stats-engine stats_model program)
add_dependencies(bench-programs stats-engine)
