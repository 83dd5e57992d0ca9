#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "common/net/async.hpp"
#include "tests/sim/world.hpp"

namespace foldpost::sim {

/// Runs a machine's Asio coroutines in virtual time. One runs at a time, until it ends or sleeps,
/// and the world waits meanwhile. So a seed replays, even though they hand work to a real thread.
class Coroutines {
 public:
  explicit Coroutines(Machine& machine) : machine_(machine) {}
  Coroutines(const Coroutines&) = delete;
  Coroutines& operator=(const Coroutines&) = delete;
  /// Each one that sleeps gets net::ConnectionLost, and must end.
  ~Coroutines();

  /// What `task` throws comes out of the world's run.
  void start(Task<> task);
  Task<> sleep(Duration length);

 private:
  void wake(std::int64_t sleeper, std::exception_ptr failure);
  void run();

  Machine& machine_;
  boost::asio::io_context io_{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_open_{
      io_.get_executor()};
  std::map<std::int64_t, net::Resume> sleepers_;
  std::int64_t sleeps_ = 0;
  bool is_running_ = false;
  std::exception_ptr failure_;
};

}  // namespace foldpost::sim
