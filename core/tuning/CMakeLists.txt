foldpost_library(tuning core_devices)
