foldpost_library(xml os pugixml::pugixml Boost::iostreams)
