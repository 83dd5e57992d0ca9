#pragma once

#include <functional>
#include <memory>

#include "common/net/async.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost {

class DatabaseError : public Error {
 public:
  using Error::Error;
};

/// Returns once PostgreSQL is not starting up or shutting down, as it may be after a power cut.
void wait_while_starting(const std::string& connection_string, const std::stop_token& stop);

/// A server's PostgreSQL. Any thread may call it. A failure throws, and the next call reconnects.
///
/// Writing transactions take one lock in the database and so run one at a time, across processes
/// too. That gives journal positions in commit order, and lets a decision read and then write.
class Database {
 public:
  enum class Access : std::uint8_t { read, write, derive };

  explicit Database(std::string connection_string);
  ~Database();

  /// Runs `work(Transaction&)` and commits durably, on a thread of the database's own.
  template <class Work>
  auto transact(Work work) {
    return workers_.run([this, work = std::move(work)] { return transact_here(work); });
  }
  /// Runs `work(Transaction&)` on one snapshot, beside any writer.
  template <class Work>
  auto read(Work work) {
    return workers_.run([this, work = std::move(work)] { return read_here(work); });
  }

  /// The same two, for a background thread that may block.
  template <class Work>
  auto transact_here(const Work& work) {
    return typed(Access::write, work);
  }
  template <class Work>
  auto read_here(const Work& work) {
    return typed(Access::read, work);
  }

  /// For tables that can be worked out again. It runs beside the writer, and a crash may undo it.
  template <class Work>
  auto derive_here(const Work& work) {
    return typed(Access::derive, work);
  }

  /// What the awaited transactions have taken so far.
  [[nodiscard]] double seconds_worked() const { return workers_.seconds_worked(); }
  /// Finishes the transactions that were awaited.
  void join() { workers_.join(); }

 private:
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

  class Pool;
  std::unique_ptr<Pool> pool_;
  net::Workers workers_;
};

}  // namespace foldpost
