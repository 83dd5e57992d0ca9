foldpost_library(stats_api pages)
