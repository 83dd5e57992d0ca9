foldpost_library(scheduling budgets projects)
