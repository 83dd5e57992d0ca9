foldpost_library(work_server server work_api work_pages publishing recovery sealing)
foldpost_program(foldpost-work work_server)
