foldpost_library(link net)
