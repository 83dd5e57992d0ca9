foldpost_library(page rules)
foldpost_embed(page client/page/routes.hpp page_assets
  index.html page.css page.js common.js rules.js)
