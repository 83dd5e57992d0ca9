foldpost_library(admin_import admin_export xml)
