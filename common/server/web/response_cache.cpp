#include "common/server/web/response_cache.hpp"

namespace foldpost::web {
namespace {

/// Adds its size to a total for as long as it lives.
struct CountedBody {
  CountedBody(std::string body, std::shared_ptr<std::atomic<std::int64_t>> its_total)
      : text(std::move(body)), total(std::move(its_total)) {
    *total += std::ssize(text);
  }
  CountedBody(const CountedBody&) = delete;
  CountedBody& operator=(const CountedBody&) = delete;
  ~CountedBody() { *total -= std::ssize(text); }

  std::string text;
  std::shared_ptr<std::atomic<std::int64_t>> total;
};

}  // namespace

std::optional<Response> ResponseCache::find(const std::string& key, Throttle::Moment now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kept_, [&](const auto& each) { return each.second.until < now; });
  const auto found = kept_.find(key);
  return found == kept_.end() ? std::nullopt : std::optional(found->second.response);
}

void ResponseCache::keep(const std::string& key, Response& response, Throttle::Moment until) {
  const auto counted =
      std::make_shared<const CountedBody>(std::exchange(response.body, {}), bytes_);
  response.shared_body = {counted, &counted->text};
  const std::scoped_lock lock(mutex_);
  kept_[key] = {.response = response, .until = until};
}

bool ResponseCache::is_full() const {
  constexpr std::int64_t kMaxBytes = 512 * kMiB;
  return *bytes_ > kMaxBytes;
}

}  // namespace foldpost::web
