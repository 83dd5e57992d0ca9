foldpost_library(checks engine)
