foldpost_library(projects intake)
