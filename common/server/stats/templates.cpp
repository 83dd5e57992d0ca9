#include "common/server/stats/templates.hpp"

#include <inja/inja.hpp>

namespace foldpost {

net::Response render_page(std::string_view html_template, const Json& values) {
  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.set_trim_blocks(true);
  templates.set_lstrip_blocks(true);
  return {
      .content_type = "text/html; charset=utf-8",
      .body = templates.render(html_template, inja::json::parse(boost::json::serialize(values))),
      .headers = {{"Content-Security-Policy",
                   "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}}};
}

}  // namespace foldpost
