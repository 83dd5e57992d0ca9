foldpost_library(rules runner net program)
