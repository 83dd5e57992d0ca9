foldpost_library(stats journal)
