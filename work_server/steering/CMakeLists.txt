foldpost_library(steering issuing staff_access)
