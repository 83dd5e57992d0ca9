foldpost_library(work_server server work_api work_pages publishing recovery validation)
foldpost_program(foldpost-work work_server)
