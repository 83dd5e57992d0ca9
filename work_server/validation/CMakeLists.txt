foldpost_library(validation scheduling runner)
