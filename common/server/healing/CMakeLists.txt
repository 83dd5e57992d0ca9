foldpost_library(healing admission peers store)
