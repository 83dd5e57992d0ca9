#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <thread>

#include "common/net/async.hpp"
#include "common/os/latest.hpp"
#include "common/server/database/connection.hpp"
#include "common/server/database/write_place.hpp"

namespace foldpost {

/// Runs a process's writes one at a time, on a thread of its own. Those that are waiting share one
/// commit, and so one flush of the disk; one that throws is undone alone.
class Writer {
 public:
  using Work = Transaction::Work;

  explicit Writer(std::string connection_string);
  /// Finishes what was given.
  ~Writer();

  /// `resume` is called once the work is durable, or has failed.
  void add(Work work, net::Resume resume, WritePlace place = WritePlace::any);
  /// Runs `check` at the start of every commit's work, which fails if it does.
  void guard(Work check) { check_.set(std::move(check)); }
  /// Waits for all that was given before.
  void catch_up();
  [[nodiscard]] double seconds_worked() const { return seconds_worked_; }

 private:
  using Stopwatch = std::chrono::steady_clock;

  struct Job {
    /// Empty for one that only waits its turn.
    Work work;
    net::Resume resume;
    WritePlace place;
  };

  void run();
  /// The next jobs that can share a savepoint. None if the next must begin a group.
  std::vector<Job> take();
  /// Moves those that succeed into `group`, and resumes the others.
  static void run_in_savepoint(Transaction& tx, std::span<Job> jobs, std::vector<Job>& group);
  void add_waiting_jobs(Transaction& tx, std::vector<Job>& group, Stopwatch::time_point until);
  void write_group(Job first);

  std::string connection_string_;
  std::unique_ptr<Connection> connection_;
  os::Latest<Work> check_;
  std::atomic<double> seconds_worked_ = 0;
  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<Job> queue_;
  bool is_ending_ = false;
  std::jthread thread_;
};

/// Calls `start`, and blocks until what it was given is called.
void block_until_resumed(const std::function<void(net::Resume)>& start);

}  // namespace foldpost
