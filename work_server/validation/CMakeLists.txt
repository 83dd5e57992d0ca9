foldpost_library(validation healing issuing runner)
