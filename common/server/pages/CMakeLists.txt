foldpost_library(pages history stats)
