foldpost_library(admin_import admin xml)
