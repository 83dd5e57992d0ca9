foldpost_library(store database server_folder aws-cpp-sdk-s3 aws-cpp-sdk-core)
