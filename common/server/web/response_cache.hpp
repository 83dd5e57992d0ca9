#pragma once

#include "common/net/router.hpp"
#include "common/server/web/throttle.hpp"

namespace foldpost::web {

/// Answers that took long to make, kept to be given again. Any thread may call it.
class ResponseCache {
 public:
  std::optional<Response> find(const std::string& key, Throttle::Moment now);
  /// `response` then shares its body with the cache.
  void keep(const std::string& key, Response& response, Throttle::Moment until);
  /// Counts the bodies that are kept, and those that slow readers are still being sent.
  [[nodiscard]] bool is_full() const;

 private:
  struct Kept {
    Response response;
    Throttle::Moment until;
  };

  std::mutex mutex_;
  std::map<std::string, Kept> kept_;
  /// Shared, since a connection may outlive this.
  std::shared_ptr<std::atomic<std::int64_t>> bytes_ = std::make_shared<std::atomic<std::int64_t>>();
};

}  // namespace foldpost::web
