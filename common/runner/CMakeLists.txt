foldpost_library(runner protocol)
