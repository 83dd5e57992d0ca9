foldpost_library(core_run tuning)
