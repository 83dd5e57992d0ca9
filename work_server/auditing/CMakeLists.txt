foldpost_library(auditing projects science)
