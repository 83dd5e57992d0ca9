foldpost_library(pages stats)
