foldpost_library(os base)
