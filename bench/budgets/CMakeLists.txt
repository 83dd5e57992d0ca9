set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
foldpost_library(budgets_model fleet_simulation)
foldpost_program(budget-engine budgets_model program)
add_dependencies(bench-programs budget-engine)
