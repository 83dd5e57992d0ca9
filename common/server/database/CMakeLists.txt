foldpost_library(database net schema libpqxx::pqxx)
