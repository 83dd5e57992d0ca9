foldpost_library(server maintenance replicas routes web)
# A request's memory is taken on one thread and freed on another, which glibc is slow at. A sanitizer
# has an allocator of its own.
if(NOT FOLDPOST_SANITIZE)
  target_link_libraries(server PUBLIC ${TCMALLOC_LIBRARY})
endif()
