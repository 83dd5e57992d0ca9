foldpost_library(net protocol CURL::libcurl OpenSSL::SSL)
# The kernel's TCP header clashes with the C library's.
set_source_files_properties(socket_meter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
