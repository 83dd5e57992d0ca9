foldpost_library(commands client_status page)
