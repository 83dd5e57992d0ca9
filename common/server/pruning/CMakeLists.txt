foldpost_library(pruning healing monitoring)
