foldpost_library(journal storage delivery)
