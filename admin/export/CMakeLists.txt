foldpost_library(admin_export admin)
