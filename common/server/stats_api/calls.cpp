#include "common/server/stats_api/calls.hpp"

namespace foldpost::web {

void ApiRoute::check_query(const Query& query) const {
  // Tools add these, or a bare number, to get past caches.
  constexpr std::array kHarmless{"_", "t", "ts", "timestamp", "nocache"};
  for (const auto& [key, value] : query) {
    if (value.empty() || std::ranges::contains(parameters, key) ||
        std::ranges::contains(kHarmless, key))
      continue;
    if (key == "passkey")
      throw BadInput(
          "this cannot be filtered by passkey: leave it out, as a Foldpost passkey is a secret");
    throw BadInput(
        "{} cannot be applied here: this route takes {}", printable(key, 40),
        parameters.empty() ? "no parameters" : fmt::to_string(fmt::join(parameters, ", ")));
  }
}

}  // namespace foldpost::web
