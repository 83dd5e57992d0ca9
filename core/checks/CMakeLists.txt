foldpost_library(checks core)
