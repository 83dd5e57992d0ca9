foldpost_library(replicas intake)
