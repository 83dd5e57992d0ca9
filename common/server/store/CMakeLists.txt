foldpost_library(store database net server_folder aws-cpp-sdk-s3 aws-cpp-sdk-core)
