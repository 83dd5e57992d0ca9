foldpost_library(intake journal delivery science)
