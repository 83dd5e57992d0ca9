#include "common/server/database/writer.hpp"

#include <future>
#include <ranges>

namespace foldpost {
namespace {

/// PostgreSQL's readers slow down past 64 of them.
constexpr int kMostSavepoints = 48;
constexpr std::size_t kMostInSavepoint = 8;
/// How long the first of a group may be kept from its commit by the others.
constexpr Duration kLongestGroup = 10ms;

}  // namespace

void block_until_resumed(const std::function<void(net::Resume)>& start) {
  std::promise<void> promise;
  auto done = promise.get_future();
  start([promise = std::move(promise)](const std::exception_ptr& failure) mutable {
    failure ? promise.set_exception(failure) : promise.set_value();
  });
  done.get();
}

Writer::Writer(std::string connection_string)
    : connection_string_(std::move(connection_string)), thread_([this] { run(); }) {}

Writer::~Writer() {
  const std::scoped_lock lock(mutex_);
  is_ending_ = true;
  added_.notify_one();
}

void Writer::add(Work work, net::Resume resume, WritePlace place) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.emplace_back(std::move(work), std::move(resume), place);
  }
  added_.notify_one();
}

void Writer::catch_up() {
  block_until_resumed(
      [this](net::Resume resume) { add({}, std::move(resume), WritePlace::first); });
}

void Writer::run() {
  for (;;) {
    std::unique_lock lock(mutex_);
    added_.wait(lock, [this] { return is_ending_ || !queue_.empty(); });
    if (queue_.empty()) return;
    Job job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const auto began = Stopwatch::now();
    job.work ? write_group(std::move(job)) : job.resume(nullptr);
    seconds_worked_ += std::chrono::duration<double>(Stopwatch::now() - began).count();
  }
}

std::vector<Writer::Job> Writer::take() {
  const std::scoped_lock lock(mutex_);
  std::vector<Job> jobs;
  while (!queue_.empty() && queue_.front().place != WritePlace::first &&
         jobs.size() < kMostInSavepoint) {
    if (!jobs.empty() && (jobs.back().place != WritePlace::repeatable ||
                          queue_.front().place != WritePlace::repeatable))
      break;
    jobs.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  return jobs;
}

void Writer::run_in_savepoint(Transaction& tx, std::span<Job> jobs, std::vector<Job>& group) try {
  tx.in_savepoint([&](Transaction& part) {
    for (const Job& job : jobs) job.work(part);
  });
  group.append_range(jobs | std::views::as_rvalue);
} catch (const std::exception&) {
  if (jobs.size() == 1) {
    jobs.front().resume(std::current_exception());
    return;
  }
  for (Job& job : jobs) run_in_savepoint(tx, {&job, 1}, group);
}

void Writer::add_waiting_jobs(Transaction& tx, std::vector<Job>& group,
                              Stopwatch::time_point until) {
  for (int count = 1; count < kMostSavepoints && Stopwatch::now() < until && !tx.commits_next();
       ++count) {
    auto jobs = take();
    if (jobs.empty()) return;
    run_in_savepoint(tx, jobs, group);
  }
}

void Writer::write_group(Job first) {
  std::vector<Job> group;
  group.push_back(std::move(first));
  std::exception_ptr failure;
  bool has_begun = false;
  try {
    if (!connection_ || !connection_->is_usable())
      connection_ = std::make_unique<Connection>(connection_string_, Connection::Plans::indexed);
    connection_->run(Connection::Mode::write, [&](Transaction& tx) {
      if (const Work check = check_.get()) check(tx);
      has_begun = true;
      const auto until = Stopwatch::now() + kLongestGroup;
      group.front().work(tx);
      add_waiting_jobs(tx, group, until);
    });
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  // Each would otherwise wait out the same time limit in turn.
  while (!has_begun) {
    auto jobs = take();
    if (jobs.empty()) break;
    group.append_range(jobs | std::views::as_rvalue);
  }
  for (Job& job : group) job.resume(failure);
}

}  // namespace foldpost
