foldpost_library(journal storage link)
