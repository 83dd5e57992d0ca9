#pragma once

#include <functional>
#include <memory>

#include "common/net/async.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost {

class Writer;

/// Returns once PostgreSQL is not starting up or shutting down, as it may be after a power cut.
void wait_while_starting(const std::string& connection_string, const std::stop_token& stop);

/// A server's PostgreSQL. Any thread may call it. A failure throws, and the next call reconnects.
///
/// Writing transactions take one lock in the database and so run one at a time, across processes
/// too. That gives journal positions in commit order, and lets a decision read and then write.
class Database {
 public:
  explicit Database(const std::string& connection_string);
  ~Database();

  /// Runs `work(Transaction&)` and commits durably, on a thread of the database's own. All other
  /// writes wait for it.
  template <class Work, class Result = std::invoke_result_t<Work, Transaction&>>
  Task<Result> transact(Work work) {
    if constexpr (std::is_void_v<Result>) {
      co_await write(std::cref(work));
    } else {
      std::optional<Result> result;
      co_await write([&](Transaction& tx) { result.emplace(work(tx)); });
      co_return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): set, or thrown
    }
  }
  /// Runs `work(Transaction&)` on one snapshot, beside any writer.
  template <class Work>
  auto read(Work work) {
    return workers_.run([this, work = std::move(work)] { return read_here(work); });
  }
  /// For a few rows. Each statement has a snapshot of its own, and none waits behind a report.
  template <class Work>
  auto glance(Work work) {
    return glance_workers_.run([this, work = std::move(work)] { return glance_here(work); });
  }

  /// The same three, for a background thread that may block.
  template <class Work>
  auto transact_here(const Work& work) {
    return typed(Access::write, work);
  }
  template <class Work>
  auto read_here(const Work& work) {
    return typed(Access::read, work);
  }
  template <class Work>
  auto glance_here(const Work& work) {
    return typed(Access::glance, work);
  }

  /// For work that cannot be undone: it sees nothing that is not yet committed.
  void transact_first_here(const std::function<void(Transaction&)>& work);

  /// For tables that can be worked out again. It runs beside the writer, and a crash may undo it.
  template <class Work>
  auto derive_here(const Work& work) {
    return typed(Access::derive, work);
  }

  /// From now on, no write is made unless `check` passes under the writers' lock.
  void guard_writes(std::function<void(Transaction&)> check);
  /// What the writes and the awaited reads have taken so far.
  [[nodiscard]] double seconds_worked() const;
  /// Finishes the transactions that were awaited.
  void join();

 private:
  enum class Access : std::uint8_t { glance, read, write, derive };

  template <class Work, class Result = std::invoke_result_t<Work, Transaction&>>
  Result typed(Access access, const Work& work) {
    if constexpr (std::is_void_v<Result>) {
      run(access, std::cref(work));
    } else {
      std::optional<Result> result;
      run(access, [&](Transaction& tx) { result.emplace(work(tx)); });
      return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): set, or thrown
    }
  }
  void run(Access access, const std::function<void(Transaction&)>& work);
  Task<> write(std::function<void(Transaction&)> work);

  class Pool;
  std::unique_ptr<Pool> readers_;
  std::unique_ptr<Pool> glancers_;
  std::unique_ptr<Writer> writer_;
  net::Workers workers_;
  net::Workers glance_workers_;
};

}  // namespace foldpost
