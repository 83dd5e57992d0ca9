foldpost_library(line rules)
