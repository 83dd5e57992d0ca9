foldpost_library(protocol crypto Boost::url)
