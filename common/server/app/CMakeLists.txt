foldpost_library(server maintenance replicas routes web)
