#pragma once

#include <string>
#include <string_view>

namespace foldpost::stats {

/// The form in which names are searched: with no capitals, accents, quote marks, spaces or
/// underscores. "O’Brien Équipe" gives "obrienequipe".
std::string search_key(std::string_view name);

}  // namespace foldpost::stats
