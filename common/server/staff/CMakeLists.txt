foldpost_library(staff_access link storage)
