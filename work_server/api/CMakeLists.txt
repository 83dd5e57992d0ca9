foldpost_library(work_api healing steering)
