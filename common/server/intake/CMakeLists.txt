foldpost_library(intake admission history science)
