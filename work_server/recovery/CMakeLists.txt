foldpost_library(recovery projects)
