foldpost_library(intake admission journal science)
