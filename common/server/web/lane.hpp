#pragma once

#include <stop_token>
#include "common/net/router.hpp"
#include "common/server/web/throttle.hpp"

namespace foldpost::web {

/// Threads that make one kind of answer, so that readers hold none of those that take results.
class Lane {
 public:
  /// `share` is of the whole machine, while the server is busy.
  Lane(std::size_t threads, double share, Throttle::Load load);

  /// An answer that took long to make is given again for the same `key`, for ten times that long,
  /// unless it says "Cache-Control: no-store".
  Task<net::Response> answer(std::string key, std::function<net::Response()> make);
  /// Those still waiting get no answer.
  void stop();

 private:
  struct Shelved {
    net::Response response;
    Throttle::Moment until;
  };

  net::Response take_or_make(const std::string& key, const std::function<net::Response()>& make);
  void shelve(const std::string& key, net::Response& response, Throttle::Moment until);

  Throttle throttle_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::map<std::string, Shelved> shelf_;
  net::Workers workers_;
};

/// Runs `work`, which must hold no lock, on what nothing else wants of the processor.
void run_gently(const std::function<void()>& work);

}  // namespace foldpost::web
