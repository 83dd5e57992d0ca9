#pragma once

// inja is slow to compile, so it stays behind this header.

#include <memory>

#include "common/server/web/role_pages.hpp"

namespace foldpost {

/// The files in assets/, by their path from this folder.
std::map<std::string, std::string_view> web_assets();

namespace web {

/// Parsed once. Every value that goes into one is escaped. Any thread may call it.
class Templates {
 public:
  /// A role's page goes by its path.
  explicit Templates(const RolePages& of_role);
  ~Templates();

  [[nodiscard]] std::string render(const std::string& name,
                                   const boost::json::object& values) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace web
}  // namespace foldpost
