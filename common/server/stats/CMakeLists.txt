foldpost_library(stats journal Boost::iostreams pantor::inja)
