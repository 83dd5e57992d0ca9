foldpost_library(storage net schema PostgreSQL::PostgreSQL aws-cpp-sdk-s3 aws-cpp-sdk-core)
