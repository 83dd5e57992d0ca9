foldpost_library(client_network rules delivery)
