foldpost_library(checking replicas runner)
