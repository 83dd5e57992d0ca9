foreach(folder admission folder storage journal intake staff depot processes stats web)
  add_subdirectory(${folder})
endforeach()
foldpost_library(server processes web prometheus-cpp::core)
