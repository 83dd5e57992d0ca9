#pragma once

// inja is slow to compile, so it stays behind this header.

#include "common/net/router.hpp"

namespace foldpost {

/// Fills in an inja template, and escapes every value as HTML. The page may load and run nothing.
net::Response render_page(std::string_view html_template, const Json& values);

}  // namespace foldpost
