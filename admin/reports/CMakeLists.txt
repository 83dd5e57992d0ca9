foldpost_library(admin_reports backup budgets runner)
