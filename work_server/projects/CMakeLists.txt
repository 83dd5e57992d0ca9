foldpost_library(projects server)
