foldpost_library(monitoring intake staff_access stats prometheus-cpp::core)
