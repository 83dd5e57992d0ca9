foldpost_library(core_devices engine)
