foldpost_library(demo admin_export)
