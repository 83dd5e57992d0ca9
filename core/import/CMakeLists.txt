foldpost_library(core_import engine xml)
