foldpost_library(backup admin_staff journal store)
