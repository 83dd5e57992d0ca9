foldpost_library(crypto os OpenSSL::Crypto)
