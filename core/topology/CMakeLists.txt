foldpost_library(topology engine xml gemmi::gemmi_cpp)
