foldpost_library(scheduling projects)
