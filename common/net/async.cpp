#include "common/net/async.hpp"

#include <boost/asio/append.hpp>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace foldpost::net {
namespace asio = boost::asio;

Task<> until_resumed(std::function<void(Resume)> start) {
  return asio::async_initiate<const asio::use_awaitable_t<>&, void(std::exception_ptr)>(
      [start = std::move(start)](auto waiter) {
        start([waiter = std::move(waiter)](std::exception_ptr failure) mutable {
          asio::post(asio::append(std::move(waiter), std::move(failure)));
        });
      },
      asio::use_awaitable);
}

struct Workers::Pool : asio::thread_pool {
  using asio::thread_pool::thread_pool;
};

Workers::Workers(std::size_t threads) : pool_(std::make_unique<Pool>(threads)) {}
Workers::~Workers() = default;

void Workers::join() {
  pool_->join();
}

Task<> Workers::run_erased(std::function<void()> work) {
  return until_resumed([this, work = std::move(work)](Resume resume) {
    asio::post(*pool_, [this, work, resume = std::move(resume)] mutable {
      const auto began = std::chrono::steady_clock::now();
      std::exception_ptr failure;
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
      seconds_worked_ +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
      resume(std::move(failure));
    });
  });
}

Task<> wait_for(os::Event& event, os::Event::Mark seen, Duration limit) {
  const auto strand = co_await asio::this_coro::executor;
  const auto timer = std::make_shared<asio::steady_timer>(strand, limit);
  // Posted to our strand, the cancel cannot run before the wait below has begun.
  const auto listener = std::make_shared<os::Event::Listener>(
      [strand, timer] { asio::post(strand, [timer] { timer->cancel(); }); });
  event.listen(seen, listener);
  co_await timer->async_wait(asio::as_tuple(asio::use_awaitable));
}

}  // namespace foldpost::net
