foldpost_library(routes pruning)
