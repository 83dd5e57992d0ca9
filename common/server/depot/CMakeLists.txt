foldpost_library(depot server_folder intake staff_access)
