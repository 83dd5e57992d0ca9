foldpost_library(validation issuing runner)
