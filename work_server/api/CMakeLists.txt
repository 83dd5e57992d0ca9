foldpost_library(work_api issuing staff_access)
