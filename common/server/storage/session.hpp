#pragma once

#include <memory>
#include <unordered_map>

#include "common/server/storage/sql.hpp"

struct pg_conn;

namespace foldpost {

/// One connection to PostgreSQL, and the transaction on it. Statements are prepared on first use,
/// and sent in a pipeline. Failures throw DatabaseError. For one thread at a time.
class Session final : public Transaction {
 public:
  explicit Session(const std::string& connection_string);

  /// False if it has broken, or PostgreSQL has closed it since the last call.
  [[nodiscard]] bool is_usable() const;

  /// For a session whose statements each want a few rows. A plan that reads a whole table is best
  /// while the table is empty, and would be kept while a rush of work fills it.
  void prefer_indexes() { run_script("SET enable_seqscan = off"); }

  /// Waits for the one lock that every writer takes, in any process.
  void begin_writing();
  /// Throws unless every statement so far has succeeded.
  void settle();
  void set_savepoint();
  /// Each savepoint ends by one of these two. One left over would be taken for the next, if that
  /// could not be set.
  void release_savepoint() { execute("RELEASE part"); }
  void undo_to_savepoint();
  /// Gives what is to be done now that it is durable.
  std::vector<std::function<void()>> commit();
  /// If even this fails, the session is no longer usable.
  void roll_back();

  void run_script(std::string_view script) override;
  void after_commit(std::function<void()> action) override {
    actions_.push_back(std::move(action));
  }
  std::any* memory() override { return is_writer_ ? &memory_ : nullptr; }

 protected:
  void send(Sql sql, const std::vector<SqlParameter>& parameters) override;
  std::int64_t receive(const TakeRow& take) override;

 private:
  [[noreturn]] void break_off();
  void undo(Sql how);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> link_;
  /// Names of statements, by the address of their text.
  std::unordered_map<const char*, std::string> prepared_;
  std::int64_t names_given_ = 0;
  /// For each answer that is due: the text being prepared, or null for a statement that runs.
  std::vector<const char*> awaited_;
  bool is_broken_ = false;
  bool has_failed_ = false;
  bool is_writer_ = false;
  std::any memory_;
  std::vector<std::function<void()>> actions_;
  std::size_t actions_at_savepoint_ = 0;
};

}  // namespace foldpost
