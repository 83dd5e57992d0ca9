foldpost_library(pages link stats store)
