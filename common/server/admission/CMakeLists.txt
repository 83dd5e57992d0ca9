foldpost_library(admission link)
