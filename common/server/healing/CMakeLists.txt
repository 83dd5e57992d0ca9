foldpost_library(healing admission history)
