#pragma once

// The little of Asio that request handlers need, without its slow headers.

#include <atomic>
#include <boost/asio/awaitable.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "common/os/event.hpp"

namespace foldpost {

template <class T = void>
using Task = boost::asio::awaitable<T>;

namespace net {

/// Ends a wait, with the exception to throw if there is one. Any thread may call it, once.
using Resume = std::move_only_function<void(std::exception_ptr)>;
/// Calls `start`, and waits until what it was given is called.
Task<> until_resumed(std::function<void(Resume)> start);

/// Threads for work that blocks, which keeps it off the network threads.
class Workers {
 public:
  explicit Workers(std::size_t threads);
  ~Workers();

  /// Runs `work` on one of the threads, and gives its result or its exception.
  template <class Work, class Result = std::invoke_result_t<Work>>
  Task<Result> run(Work work) {
    if constexpr (std::is_void_v<Result>) {
      co_await run_erased(std::ref(work));
    } else {
      std::optional<Result> result;
      co_await run_erased([&] { result.emplace(work()); });
      co_return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): set, or thrown
    }
  }

  /// Summed over the threads.
  [[nodiscard]] double seconds_worked() const { return seconds_worked_; }

  /// Finishes what was started. Work given later never runs.
  void join();

 private:
  Task<> run_erased(std::function<void()> work);

  struct Pool;
  std::atomic<double> seconds_worked_ = 0;
  std::unique_ptr<Pool> pool_;
};

/// Resumes once `event` has been raised since `seen`, or after `limit`.
Task<> wait_for(os::Event& event, os::Event::Mark seen, Duration limit);

}  // namespace net
}  // namespace foldpost
