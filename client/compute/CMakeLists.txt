foldpost_library(compute fetch client_delivery)
