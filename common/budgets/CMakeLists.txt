foldpost_library(budgets protocol)
