foldpost_library(runner protocol seccomp)
