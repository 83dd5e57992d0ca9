foldpost_library(setup client_units)
