foldpost_library(base zstd::libzstd_shared)
