#include "common/server/web/shelf.hpp"

namespace foldpost::web {

std::optional<net::Response> Shelf::find(const std::string& key, Throttle::Moment now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kept_, [&](const auto& each) { return each.second.until < now; });
  const auto found = kept_.find(key);
  return found == kept_.end() ? std::nullopt : std::optional(found->second.response);
}

void Shelf::keep(const std::string& key, net::Response& response, Throttle::Moment until) {
  *bytes_ += std::ssize(response.body);
  response.shared_body.reset(new std::string(std::exchange(response.body, {})),
                             [bytes = bytes_](const std::string* body) {
                               *bytes -= std::ssize(*body);
                               delete body;
                             });
  const std::scoped_lock lock(mutex_);
  kept_[key] = {.response = response, .until = until};
}

bool Shelf::is_full() const {
  constexpr std::int64_t kMaxBytes = 512 * kMiB;
  return *bytes_ > kMaxBytes;
}

}  // namespace foldpost::web
