#include "common/server/database/connection.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>
#include <pqxx/pqxx>
#include <ranges>

namespace foldpost {
namespace {

auto translating_failures(const auto& call) {
  try {
    return call();
  } catch (const pqxx::failure& failure) {
    const std::string_view message = trimmed(failure.what());
    throw DatabaseError("PostgreSQL: {}", message.substr(0, message.find('\n')));
  }
}

/// A database that has dropped off the network must fail its calls, not hang them.
std::map<std::string, std::string> time_limits_not_in(const std::string& connection_string) {
  std::map<std::string, std::string> limits{{"connect_timeout", "10"},
                                            {"tcp_user_timeout", "30000"},
                                            {"keepalives_idle", "10"},
                                            {"keepalives_interval", "5"}};
  std::erase_if(limits, [&](const auto& limit) { return connection_string.contains(limit.first); });
  return limits;
}

std::unique_ptr<pqxx::transaction_base> begin(pqxx::connection& link, Connection::Mode mode) {
  using Snapshot = pqxx::transaction<pqxx::repeatable_read, pqxx::write_policy::read_only>;
  if (mode == Connection::Mode::statements) return std::make_unique<pqxx::nontransaction>(link);
  if (mode == Connection::Mode::snapshot) return std::make_unique<Snapshot>(link);
  return std::make_unique<pqxx::work>(link);
}

pqxx::params params_of(const std::vector<SqlParameter>& parameters) {
  pqxx::params params;
  for (const auto& [value, is_binary] : parameters) {
    if (!value) {
      params.append();
    } else if (is_binary) {
      params.append(pqxx::binary_cast(*value));
    } else if (value->contains('\0')) {
      throw BadInput("text must not hold a zero byte");
    } else {
      params.append(pqxx::zview(*value));
    }
  }
  return params;
}

SqlField contents_of(const pqxx::field_ref& field) {
  constexpr pqxx::oid kBytea = 17;
  if (field.is_null()) return std::nullopt;
  if (field.type() != kBytea) return std::string(field.view());
  const std::string_view digits = field.view().substr(2);  // After "\x".
  return from_hex(digits, digits.size() / 2);
}

void call_and_log(std::string_view when, const std::function<void()>& action) try {
  action();
} catch (const std::exception& failure) {
  spdlog::error("{}: {}", when, failure.what());
}

std::int64_t new_write_number() {
  static std::atomic<std::int64_t> last = 0;
  return ++last;
}

}  // namespace

Connection::Connection(const std::string& connection_string, Plans plans)
    : link_(translating_failures([&] {
        return std::make_unique<pqxx::connection>(connection_string,
                                                  time_limits_not_in(connection_string));
      })) {
  link_->set_notice_handler(
      [](std::string_view notice) { spdlog::debug("PostgreSQL: {}", trimmed(notice)); });
  // A receipt must not be sent before its commit is on disk, and on any synchronous standby's,
  // whatever the server's default is.
  run(Mode::statements, [&](Transaction& tx) {
    tx.run_script(
        "SET client_min_messages = warning; SET client_encoding = 'UTF8'; SET bytea_output = hex;"
        "SET jit = off; SET lock_timeout = '30s';"
        "SET default_transaction_isolation = 'read committed';"
        "SET tcp_keepalives_idle = 10; SET tcp_user_timeout = '30s';"
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') <> 'remote_apply'");
    if (plans == Plans::indexed) tx.run_script("SET enable_seqscan = off");
  });
}

Connection::~Connection() = default;

bool Connection::is_usable() const {
  // PostgreSQL says nothing to an idle connection but goodbye.
  pollfd socket{.fd = link_->sock(), .events = POLLIN};
  return link_->is_open() && ::poll(&socket, 1, 0) == 0;
}

void Connection::run(Mode mode, const Transaction::Work& work) {
  const auto open = translating_failures([&] { return begin(*link_, mode); });
  Transaction tx(*this, *open);
  const boost::scope::defer_guard unless_committed([&] { tx.undo_in_memory(0); });
  if (mode == Mode::write) tx.lock_for_writing();
  // Without the time limit, a process that froze here would keep its locks from the next leader.
  if (mode == Mode::write_derived) {
    tx.run_script(
        "SET LOCAL synchronous_commit = off;"
        "SET LOCAL idle_in_transaction_session_timeout = '2min'");
  }
  work(tx);
  tx.commit();
}

const std::string& Connection::prepare(Sql sql) {
  if (const auto known = statement_names_.find(sql.text); known != statement_names_.end())
    return known->second;
  const std::string name = fmt::format("s{}", statement_names_.size());
  link_->prepare(name.c_str(), sql.text);
  return statement_names_[sql.text] = name;
}

std::int64_t Transaction::run(Sql sql, const std::vector<SqlParameter>& parameters,
                              const TakeRow& take) {
  const pqxx::params params = params_of(parameters);
  const bool had_failed = std::exchange(has_failed_, true);
  const pqxx::result result = translating_failures(
      [&] { return open_.exec(pqxx::prepped(connection_.prepare(sql)), params); });
  has_failed_ = had_failed;
  if (!take) return result.affected_rows();
  std::vector<SqlField> fields;
  for (const auto& row : result) {
    fields.clear();
    for (const auto& field : row) fields.push_back(contents_of(field));
    take(fields);
  }
  return 0;
}

void Transaction::run_script(std::string_view script) {
  translating_failures([&] { open_.exec(script); });
}

void Transaction::in_savepoint(const Work& work) {
  // Unlike a pqxx::subtransaction, it is released in the same round trip that begins the next.
  const std::string name = fmt::format("SAVEPOINT part{}", depth_);
  const std::array before{actions_.size(), undoings_.size(), last_works_.size()};
  require_no_failure();
  has_failed_ = true;
  run_script(std::exchange(has_spent_savepoint_, false) ? fmt::format("RELEASE {0}; {0}", name)
                                                        : name);
  has_failed_ = false;
  ++depth_;
  const boost::scope::defer_guard leave([&] {
    --depth_;
    has_spent_savepoint_ = true;
  });
  try {
    work(*this);
    require_no_failure();
  } catch (...) {
    const auto [actions, undoings, last_works] = before;
    actions_.resize(actions);
    undo_in_memory(undoings);
    last_works_.resize(last_works);
    if (write_number_) write_number_ = new_write_number();
    has_failed_ = true;
    run_script("ROLLBACK TO " + name);
    has_failed_ = false;
    throw;
  }
}

void Transaction::before_commit(std::string name, Work work) {
  if (!std::ranges::contains(std::views::keys(last_works_), name))
    last_works_.emplace_back(std::move(name), std::move(work));
}

void Transaction::undo_in_memory(std::size_t kept) {
  for (; undoings_.size() > kept; undoings_.pop_back())
    call_and_log("after a failure", undoings_.back());
}

void Transaction::lock_for_writing() {
  execute("SELECT pg_advisory_xact_lock(hashtext('foldpost writer'))");
  write_number_ = new_write_number();
}

std::int64_t Transaction::write_number() const {
  if (!write_number_) throw Error("this needs the writers' lock");
  return *write_number_;
}

// After a failure that the work has caught, COMMIT would roll back and say nothing.
void Transaction::require_no_failure() const {
  if (has_failed_) throw DatabaseError("PostgreSQL: a statement of this transaction has failed");
}

void Transaction::commit() {
  for (const auto& [name, work] : std::exchange(last_works_, {})) work(*this);
  require_no_failure();
  translating_failures([&] { open_.commit(); });
  undoings_.clear();
  for (const auto& action : actions_) call_and_log("after a commit", action);
}

}  // namespace foldpost
