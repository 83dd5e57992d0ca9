set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
foldpost_library(load_model delivery science server_folder)
foldpost_program(load-engine load_model program)
add_dependencies(bench-programs load-engine)
