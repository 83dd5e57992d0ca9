foldpost_library(sealing pruning validation)
