foldpost_library(records crypto Boost::url)
