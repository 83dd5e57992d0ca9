foldpost_library(delivery link)
