foreach(folder admission folder storage journal intake staff stats web)
  add_subdirectory(${folder})
endforeach()
foldpost_library(server server_folder intake staff_access web prometheus-cpp::core)
