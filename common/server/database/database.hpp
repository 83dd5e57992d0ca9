#pragma once

#include <functional>
#include <memory>

#include "common/net/async.hpp"
#include "common/server/database/connection.hpp"
#include "common/server/database/write_place.hpp"

namespace foldpost {

class Writer;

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
  Task<Result> transact(Work work, WritePlace place = WritePlace::any) {
    if constexpr (std::is_void_v<Result>) {
      co_await write(std::cref(work), place);
    } else {
      std::optional<Result> result;
      co_await write([&](Transaction& tx) { result.emplace(work(tx)); }, place);
      co_return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): set, or thrown
    }
  }
  /// Runs `work(Transaction&)` on one snapshot, beside any writer.
  template <class Work>
  auto read(Work work) {
    return workers_.run([this, work = std::move(work)] { return read_blocking(work); });
  }
  /// For a few rows. Each statement has a snapshot of its own, and none waits behind a report.
  template <class Work>
  auto query(Work work) {
    return query_workers_.run([this, work = std::move(work)] { return query_blocking(work); });
  }

  /// The same three, for a background thread that may block.
  template <class Work>
  auto transact_blocking(const Work& work) {
    return typed(Mode::write, work);
  }
  template <class Work>
  auto read_blocking(const Work& work) {
    return typed(Mode::snapshot, work);
  }
  template <class Work>
  auto query_blocking(const Work& work) {
    return typed(Mode::statements, work);
  }

  /// For work that cannot be undone: it sees nothing that is not yet committed.
  void transact_first_blocking(const Transaction::Work& work);

  /// For tables that can be worked out again. It runs beside the writer, and a crash may undo it.
  template <class Work>
  auto write_derived(const Work& work) {
    return typed(Mode::write_derived, work);
  }

  /// Throws unless PostgreSQL takes a new connection. Those in the pools prove less, as they go on
  /// answering for a moment after it has died. Blocks.
  void require_up() const { const Connection fresh(connection_string_); }

  /// From now on, no write is made unless `check` passes under the writers' lock.
  void guard_writes(Transaction::Work check);
  /// What the writes and the awaited reads have taken so far.
  [[nodiscard]] double seconds_worked() const;
  /// Finishes the transactions that were awaited.
  void join();

 private:
  using Mode = Connection::Mode;

  template <class Work, class Result = std::invoke_result_t<Work, Transaction&>>
  Result typed(Mode mode, const Work& work) {
    if constexpr (std::is_void_v<Result>) {
      run(mode, std::cref(work));
    } else {
      std::optional<Result> result;
      run(mode, [&](Transaction& tx) { result.emplace(work(tx)); });
      return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): set, or thrown
    }
  }
  void run(Mode mode, const Transaction::Work& work);
  Task<> write(Transaction::Work work, WritePlace place);

  class Pool;
  std::string connection_string_;
  std::unique_ptr<Pool> snapshot_pool_;
  std::unique_ptr<Pool> query_pool_;
  std::unique_ptr<Writer> writer_;
  net::Workers workers_;
  net::Workers query_workers_;
};

}  // namespace foldpost
