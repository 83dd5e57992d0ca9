#include "common/server/storage/writer.hpp"

#include <spdlog/spdlog.h>

#include <future>

namespace foldpost {
namespace {

using Stopwatch = std::chrono::steady_clock;

/// Each has a savepoint, and PostgreSQL's readers slow down past 64 of them.
constexpr int kMostInGroup = 48;
/// How long the first of a group may be kept from its commit by the others.
constexpr Duration kLongestGroup = 10ms;

void run_actions(const std::vector<std::function<void()>>& actions) {
  for (const auto& action : actions) {
    try {
      action();
    } catch (const std::exception& failure) {
      spdlog::error("after a commit: {}", failure.what());
    }
  }
}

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

void Writer::add(Work work, net::Resume resume, Place place) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.emplace_back(std::move(work), std::move(resume), place);
  }
  added_.notify_one();
}

void Writer::catch_up() {
  block_until_resumed([this](net::Resume resume) { add({}, std::move(resume), Place::first); });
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

std::optional<Writer::Job> Writer::take() {
  const std::scoped_lock lock(mutex_);
  if (queue_.empty() || queue_.front().place == Place::first) return std::nullopt;
  Job job = std::move(queue_.front());
  queue_.pop_front();
  return job;
}

void Writer::begin() {
  if (session_ && !session_->is_usable()) session_.reset();
  if (!session_) {
    session_ = std::make_unique<Session>(connection_string_);
    session_->prefer_indexes();
  }
  session_->begin_writing();
  if (const Work check = check_.get()) check(*session_);
  session_->settle();
}

void Writer::write_group(Job first) {
  std::vector<Job> group;
  group.push_back(std::move(first));
  std::exception_ptr failure;
  bool has_begun = false;
  try {
    begin();
    has_begun = true;
    const auto until = Stopwatch::now() + kLongestGroup;
    group.back().work(*session_);
    for (int count = 1; count < kMostInGroup && Stopwatch::now() < until; ++count) {
      auto next = take();
      if (!next) break;
      try {
        session_->settle();
      } catch (const DatabaseError&) {
        const std::scoped_lock lock(mutex_);
        queue_.push_front(*std::move(next));
        throw;
      }
      try {
        session_->set_savepoint();
        next->work(*session_);
        session_->release_savepoint();
        session_->settle();
        group.push_back(*std::move(next));
      } catch (const std::exception&) {
        next->resume(std::current_exception());
        session_->undo_to_savepoint();
      }
    }
    run_actions(session_->commit());
  } catch (const std::exception&) {
    failure = std::current_exception();
    if (session_) session_->roll_back();
  }
  // Each would otherwise wait out the same time limit in turn.
  while (auto next = has_begun ? std::nullopt : take()) group.push_back(*std::move(next));
  for (Job& job : group) job.resume(failure);
}

}  // namespace foldpost
