foldpost_library(protocol records)
