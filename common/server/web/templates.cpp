#include "common/server/web/templates.hpp"

#include <inja/inja.hpp>

namespace foldpost::web {

struct Templates::Parts {
  inja::Environment engine;
  std::map<std::string, inja::Template> parsed;

  void add(const std::string& name, std::string_view text) {
    engine.include_template(name, parsed[name] = engine.parse(text));
  }
};

Templates::Templates(const RolePages& of_role) : parts_(std::make_unique<Parts>()) {
  inja::Environment& engine = parts_->engine;
  engine.set_html_autoescape(true);
  engine.set_search_included_templates_in_files(false);
  for (const auto& [path, text] : web_assets()) {
    if (!path.ends_with(".json")) parts_->add(std::filesystem::path(path).filename(), text);
  }
  for (const RolePage& page : of_role) parts_->add(page.path, page.form);
}

Templates::~Templates() = default;

std::string Templates::render(const std::string& name, const boost::json::object& values) const {
  return parts_->engine.render(parts_->parsed.at(name),
                               inja::json::parse(boost::json::serialize(values)));
}

}  // namespace foldpost::web
