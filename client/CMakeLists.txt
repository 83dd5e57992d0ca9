foldpost_library(client delivery runner program)
foldpost_program(foldpost-client client)
