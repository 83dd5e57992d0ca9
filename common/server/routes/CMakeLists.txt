foldpost_library(routes monitoring)
