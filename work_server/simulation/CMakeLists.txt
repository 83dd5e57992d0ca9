foldpost_library(simulation budgets)
