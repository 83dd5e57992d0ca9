foldpost_library(admin_commands admin program simulation)
