#pragma once

#include <stop_token>
#include "common/server/web/response_cache.hpp"

namespace foldpost::web {

/// Threads that make one kind of answer, so that readers hold none of those that take results.
class ReaderQueue {
 public:
  /// `share` is of the whole machine, while the server is busy.
  ReaderQueue(std::size_t threads, double share, Throttle::Load load, ResponseCache& cache);

  /// An answer that took long to make is cached under `key`, unless it says
  /// "Cache-Control: no-store". A reader who `has_queued` in another queue gets that at once.
  Task<Response> answer(std::string key, std::function<Response()> make, bool has_queued);
  /// Those still waiting get no answer.
  void stop();

 private:
  void wait_for_turn();
  Response make_and_cache(const std::string& key, const std::function<Response()>& make);

  Throttle throttle_;
  ResponseCache& cache_;
  std::stop_source stop_;
  net::Workers workers_;
};

/// Runs `work`, which must hold no lock, on what nothing else wants of the processor.
void run_gently(const std::function<void()>& work);

}  // namespace foldpost::web
