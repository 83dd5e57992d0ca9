foldpost_library(storage net schema libpqxx::pqxx PostgreSQL::PostgreSQL)
