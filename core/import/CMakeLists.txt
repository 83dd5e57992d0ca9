foldpost_library(core_import engine topology xml)
