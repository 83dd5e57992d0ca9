foldpost_library(processes depot)
