foldpost_library(client compute client_status page)
foldpost_program(foldpost-client client commands)
