#pragma once

#include <memory>
#include <unordered_map>

#include "common/server/database/transaction.hpp"

namespace pqxx {
class connection;  // NOLINT(readability-identifier-naming)
}

namespace foldpost {

/// One connection to PostgreSQL. Statements are prepared on first use. Failures throw
/// DatabaseError. For one thread at a time.
class Connection {
 public:
  enum class Mode : std::uint8_t {
    /// Each statement is a transaction of its own.
    statements,
    /// Reads only, all from one snapshot.
    snapshot,
    /// Waits for the one lock that every writer takes, in any process.
    write,
    /// Takes no lock, and a crash may undo its commit.
    write_derived,
  };
  /// A plan that reads a whole table is best while the table is empty, and would be kept while a
  /// rush of work fills it. So statements that each want a few rows are planned with indexes.
  enum class Plans : std::uint8_t { any, indexed };

  explicit Connection(const std::string& connection_string, Plans plans = Plans::any);
  ~Connection();

  /// False if it has broken, or PostgreSQL has closed it since the last call.
  [[nodiscard]] bool is_usable() const;
  /// Commits unless `work` throws, and then calls what it gave to `after_commit`.
  void run(Mode mode, const Transaction::Work& work);

 private:
  friend class Transaction;

  /// Gives the statement's name.
  const std::string& prepare(Sql sql);

  std::unique_ptr<pqxx::connection> link_;
  /// By the address of their text.
  std::unordered_map<const char*, std::string> statement_names_;
};

}  // namespace foldpost
