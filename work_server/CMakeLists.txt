foldpost_add_folders()
