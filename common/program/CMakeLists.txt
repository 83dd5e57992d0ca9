foldpost_library(program os CLI11::CLI11 tomlplusplus::tomlplusplus)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS FOLDPOST_VERSION="${PROJECT_VERSION}")
