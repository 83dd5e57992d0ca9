# The page's files are compiled in, so that the client needs none beside it.
foreach(asset index.html page.css page.js common.js rules.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
  file(READ ${asset} text)
  string(APPEND entries "{\"${asset}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT assets.cpp @ONLY CONTENT [[
#include "client/page/assets.hpp"
std::map<std::string, std::string_view> foldpost::page_assets() { return {@entries@}; }
]])
foldpost_library(page rules)
target_sources(page PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
