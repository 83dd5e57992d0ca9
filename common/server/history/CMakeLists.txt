foldpost_library(history peers store)
