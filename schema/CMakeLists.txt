# The migrations are compiled in, so that a server needs no files beside its program.
file(GLOB scripts CONFIGURE_DEPENDS [0-9]*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script ${scripts})
  file(READ ${script} text)
  string(APPEND literals "R\"sql(${text})sql\",\n")
endforeach()
file(CONFIGURE OUTPUT migrations.cpp @ONLY CONTENT [[
#include "schema/migrations.hpp"
std::vector<std::string_view> foldpost::migrations() { return {@literals@}; }
]])
add_library(schema STATIC ${CMAKE_CURRENT_BINARY_DIR}/migrations.cpp)
