foldpost_library(intake admission peers store science)
