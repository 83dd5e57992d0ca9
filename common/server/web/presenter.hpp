#pragma once

#include "common/server/pages/page.hpp"
#include "common/server/web/templates.hpp"

namespace foldpost::web {

/// Turns a page into HTML, SVG, Atom or, for `?csv=`, one of its tables into CSV. Any thread may
/// call it.
class Presenter {
 public:
  Presenter(const Site& site, const RolePages& of_role);

  [[nodiscard]] Response present(Page page, const Asked& asked) const;
  /// As a page for a browser, and as JSON for the rest.
  [[nodiscard]] Response present(const HttpError& failure, const Asked& asked) const;

 private:
  [[nodiscard]] Json site_values(const Asked& asked) const;

  const Site& site_;
  Templates templates_;
  /// The navigation bar: each page's path and title.
  std::vector<std::pair<std::string, std::string>> sections_;
};

}  // namespace foldpost::web
