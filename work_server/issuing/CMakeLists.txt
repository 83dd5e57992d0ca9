foldpost_library(issuing scheduling prometheus-cpp::core)
