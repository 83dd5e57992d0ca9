foldpost_library(commands client)
