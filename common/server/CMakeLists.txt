foreach(folder admission folder storage journal intake stats)
  add_subdirectory(${folder})
endforeach()
foldpost_library(server server_folder intake stats prometheus-cpp::core)
