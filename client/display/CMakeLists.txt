foldpost_library(display protocol)
