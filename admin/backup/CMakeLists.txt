foldpost_library(backup admin_staff depot)
