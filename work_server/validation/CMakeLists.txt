foldpost_library(validation projects runner)
