foldpost_library(issuing scheduling)
