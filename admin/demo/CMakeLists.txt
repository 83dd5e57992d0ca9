foldpost_library(demo admin)
