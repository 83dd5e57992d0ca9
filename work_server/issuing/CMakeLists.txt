foldpost_library(issuing auditing scheduling prometheus-cpp::core)
