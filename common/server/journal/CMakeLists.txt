foldpost_library(journal database delivery ICU::uc)
