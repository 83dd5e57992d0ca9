foldpost_library(science protocol)
