foldpost_library(page setup)
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} assets/*)
foldpost_embed(page client/page/routes.hpp page_assets ${assets} ${VIEWER})
