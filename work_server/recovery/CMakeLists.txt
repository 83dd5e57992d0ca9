foldpost_library(recovery issuing maintenance)
