#pragma once

#include <string>
#include <string_view>

namespace foldpost {

/// The form in which names are compared and searched: "ÉQUIPE" and "équipe" give the same, however
/// the accent was typed.
std::string fold_case(std::string_view name);

}  // namespace foldpost
