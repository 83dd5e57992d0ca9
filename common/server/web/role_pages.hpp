#pragma once

#include <functional>
#include "common/base/json.hpp"

namespace foldpost::web {

/// A public page that only one kind of server has.
struct RolePage {
  std::string path;
  std::string title;
  /// An inja template, which may extend "layout.html".
  std::string_view form;
  /// Gives an object. It may block, and any thread may call it.
  std::function<Json()> values;
};

using RolePages = std::vector<RolePage>;

}  // namespace foldpost::web
