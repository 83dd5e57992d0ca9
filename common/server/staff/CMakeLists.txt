foldpost_library(staff_access link database)
