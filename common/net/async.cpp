#include "common/net/async.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace foldpost::net {
namespace asio = boost::asio;

namespace {

Task<> call(std::function<void()> work, std::atomic<double>& seconds_worked) {
  const auto began = std::chrono::steady_clock::now();
  work();
  seconds_worked += std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  co_return;
}

}  // namespace

struct Workers::Pool : asio::thread_pool {
  using asio::thread_pool::thread_pool;
};

Workers::Workers(std::size_t threads) : pool_(std::make_unique<Pool>(threads)) {}
Workers::~Workers() = default;

void Workers::join() {
  pool_->join();
}

Task<> Workers::run_erased(std::function<void()> work) {
  return asio::co_spawn(pool_->get_executor(), call(std::move(work), seconds_worked_),
                        asio::use_awaitable);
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
