foldpost_library(web admission stats_api Boost::iostreams pantor::inja)
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} assets/*)

# The status page links to the manual's runbooks.
set(runbooks ${PROJECT_SOURCE_DIR}/docs/staff/runbooks.md)
set(converter ${PROJECT_SOURCE_DIR}/packaging/runbooks_page.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runbooks} ${converter})
execute_process(COMMAND ${PYTHON} ${converter} ${runbooks} ${CMAKE_CURRENT_BINARY_DIR}/runbooks.html
  COMMAND_ERROR_IS_FATAL ANY)

foldpost_embed(web common/server/web/templates.hpp web_assets ${assets}
  ${CMAKE_CURRENT_BINARY_DIR}/runbooks.html)
