foldpost_library(journal storage delivery ICU::uc)
