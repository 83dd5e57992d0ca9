foldpost_library(backup server_folder storage)
