foldpost_library(publishing projects)
