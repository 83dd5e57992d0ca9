set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
foldpost_library(forgers_model auditing)
foldpost_program(forger-engine forgers_model program)
add_dependencies(bench-programs forger-engine)
