foldpost_library(peers journal link)
