foldpost_library(runner program protocol seccomp)
