foldpost_library(validation checking healing issuing)
