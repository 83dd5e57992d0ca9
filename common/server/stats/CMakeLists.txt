foldpost_library(stats storage Boost::iostreams)
