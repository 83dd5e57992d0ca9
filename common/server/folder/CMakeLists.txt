foldpost_library(server_folder link runner)
