foldpost_library(admin server_folder runner xml)
add_subdirectory(demo)
foldpost_program(foldpost admin demo)
