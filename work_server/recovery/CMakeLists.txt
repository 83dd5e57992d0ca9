foldpost_library(recovery projects maintenance)
