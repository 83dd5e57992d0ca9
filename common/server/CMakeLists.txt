foreach(folder admission folder storage journal intake stats web)
  add_subdirectory(${folder})
endforeach()
foldpost_library(server server_folder intake web prometheus-cpp::core)
