foldpost_library(net protocol CURL::libcurl OpenSSL::SSL)
