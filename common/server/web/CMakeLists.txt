foldpost_library(web pages Boost::iostreams pantor::inja)
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} assets/*)
foldpost_embed(web common/server/web/templates.hpp web_assets ${assets})
