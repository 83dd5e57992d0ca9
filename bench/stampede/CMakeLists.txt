set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
foldpost_library(stampede_model admission delivery)
foldpost_program(stampede stampede_model program)
add_custom_target(bench-programs DEPENDS stampede)
