add_subdirectory(backup)
foldpost_library(admin backup server_folder runner xml)
add_subdirectory(demo)
foldpost_program(foldpost admin demo)
