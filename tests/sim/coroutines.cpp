#include "tests/sim/coroutines.hpp"

#include <boost/asio/co_spawn.hpp>

#include "common/net/router.hpp"

namespace foldpost::sim {

Coroutines::~Coroutines() {
  while (!sleepers_.empty()) {
    wake(sleepers_.begin()->first, std::make_exception_ptr(net::ConnectionLost("it crashed")));
  }
}

void Coroutines::start(Task<> task) {
  boost::asio::co_spawn(io_, std::move(task), [this](const std::exception_ptr& failure) {
    failure_ = failure;
    is_running_ = false;
  });
  run();
  if (failure_) std::rethrow_exception(failure_);
}

Task<> Coroutines::sleep(Duration length) {
  return net::until_resumed([this, length](net::Resume resume) {
    sleepers_.emplace(++sleeps_, std::move(resume));
    machine_.after(length, [this, sleeper = sleeps_] {
      wake(sleeper, nullptr);
      if (failure_) std::rethrow_exception(failure_);
    });
    is_running_ = false;
  });
}

void Coroutines::wake(std::int64_t sleeper, std::exception_ptr failure) {
  sleepers_.extract(sleeper).mapped()(std::move(failure));
  run();
}

void Coroutines::run() {
  for (is_running_ = true; is_running_;) io_.run_one();
}

}  // namespace foldpost::sim
