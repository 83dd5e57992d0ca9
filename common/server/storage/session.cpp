#include "common/server/storage/session.hpp"

#include <libpq-fe.h>
#include <poll.h>
#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

using Answer = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// Answers wait in memory until they are read.
constexpr std::size_t kMostAwaited = 1000;

/// A database that has dropped off the network must fail its calls, not hang them.
PGconn* connect_within_limits(const std::string& connection_string) {
  const std::array<const char*, 6> names{"connect_timeout", "tcp_user_timeout", "keepalives_idle",
                                         "keepalives_interval", "dbname"};
  const std::array<const char*, 6> values{"10", "30000", "10", "5", connection_string.c_str()};
  return PQconnectdbParams(names.data(), values.data(), 1);
}

[[noreturn]] void throw_first_line(std::string_view message) {
  message = trimmed(message);
  throw DatabaseError("PostgreSQL: {}", message.substr(0, message.find('\n')));
}

bool is_success(const Answer& answer) {
  const ExecStatusType status = PQresultStatus(answer.get());
  return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
}

}  // namespace

Session::Session(const std::string& connection_string)
    : link_(connect_within_limits(connection_string), PQfinish) {
  if (PQstatus(link_.get()) != CONNECTION_OK) break_off();
  PQsetNoticeProcessor(
      link_.get(),
      [](void*, const char* notice) { spdlog::debug("PostgreSQL: {}", trimmed(notice)); }, nullptr);
  // A receipt must not be sent before its commit is on disk, and on any synchronous standby's,
  // whatever the server's default is.
  run_script(
      "SET client_min_messages = warning; SET client_encoding = 'UTF8'; SET bytea_output = hex;"
      "SET jit = off; SET lock_timeout = '30s';"
      "SET tcp_keepalives_idle = 10; SET tcp_user_timeout = '30s';"
      "SELECT set_config('synchronous_commit', 'on', false)"
      " WHERE current_setting('synchronous_commit') <> 'remote_apply'");
}

void Session::break_off() {
  is_broken_ = has_failed_ = true;
  throw_first_line(PQerrorMessage(link_.get()));
}

bool Session::is_usable() const {
  // PostgreSQL says nothing to an idle session but goodbye.
  pollfd socket{.fd = PQsocket(link_.get()), .events = POLLIN};
  return !is_broken_ && PQstatus(link_.get()) == CONNECTION_OK && ::poll(&socket, 1, 0) == 0;
}

void Session::send(Sql sql, const std::vector<SqlParameter>& parameters) {
  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> formats;
  for (const auto& [value, binary] : parameters) {
    if (value && !binary && value->contains('\0')) throw BadInput("text must not hold a zero byte");
    values.push_back(value ? value->c_str() : nullptr);
    sizes.push_back(value ? static_cast<int>(value->size()) : 0);
    formats.push_back(binary ? 1 : 0);
  }
  if (awaited_.size() >= kMostAwaited) receive({});
  std::string& name = prepared_[sql.text];
  if (name.empty()) {
    name = fmt::format("s{}", ++names_given_);
    if (PQsendPrepare(link_.get(), name.c_str(), sql.text, 0, nullptr) != 1) break_off();
    awaited_.push_back(sql.text);
  }
  if (PQsendQueryPrepared(link_.get(), name.c_str(), static_cast<int>(values.size()), values.data(),
                          sizes.data(), formats.data(), 0) != 1) {
    break_off();
  }
  awaited_.push_back(nullptr);
}

std::int64_t Session::receive(const TakeRow& take) {
  if (PQpipelineSync(link_.get()) != 1) break_off();
  const auto next = [this] { return Answer(PQgetResult(link_.get()), PQclear); };
  Answer last(nullptr, PQclear);
  std::optional<std::string> failure;
  for (const char* being_prepared : std::exchange(awaited_, {})) {
    last = next();
    if (!last) break_off();
    if (!is_success(last)) {
      if (!failure) failure = PQresultErrorMessage(last.get());
      prepared_.erase(being_prepared);
    }
    // A null ends each statement's answers.
    if (next() || PQstatus(link_.get()) != CONNECTION_OK) {
      is_broken_ = true;
      break;
    }
  }
  is_broken_ = is_broken_ || PQresultStatus(next().get()) != PGRES_PIPELINE_SYNC;
  if (failure) {
    has_failed_ = true;
    throw_first_line(*failure);
  }
  if (is_broken_) break_off();

  std::vector<SqlField> fields(PQnfields(last.get()));
  for (int row = 0; take && row < PQntuples(last.get()); ++row) {
    for (int column = 0; column < std::ssize(fields); ++column) {
      fields[column] = PQgetisnull(last.get(), row, column) != 0
                           ? SqlField()
                           : std::string_view(PQgetvalue(last.get(), row, column),
                                              PQgetlength(last.get(), row, column));
    }
    take(fields);
  }
  const std::string_view changed = PQcmdTuples(last.get());
  return changed.empty() ? 0 : parse_integer("a count of rows", changed);
}

void Session::run_script(std::string_view script) {
  settle();
  // A pipeline takes one statement at a time.
  if (PQexitPipelineMode(link_.get()) != 1) break_off();
  const Answer answer(PQexec(link_.get(), std::string(script).c_str()), PQclear);
  if (!answer || PQenterPipelineMode(link_.get()) != 1) break_off();
  has_failed_ = !is_success(answer);
  if (has_failed_) throw_first_line(PQresultErrorMessage(answer.get()));
}

void Session::begin_writing() {
  execute("BEGIN ISOLATION LEVEL READ COMMITTED");
  execute("SELECT pg_advisory_xact_lock(hashtext('foldpost writer'))");
  is_writer_ = true;
}

void Session::settle() {
  if (has_failed_) throw DatabaseError("PostgreSQL: a statement of this transaction has failed");
  if (!awaited_.empty()) receive({});
}

void Session::set_savepoint() {
  actions_at_savepoint_ = actions_.size();
  execute("SAVEPOINT part");
}

void Session::undo(Sql how) {
  memory_.reset();
  try {
    if (!awaited_.empty() && !is_broken_) receive({});
  } catch (const DatabaseError& failure) {
    spdlog::debug("in work that is undone: {}", failure.what());
  }
  if (is_broken_) throw DatabaseError("PostgreSQL: the connection has broken");
  execute(how);
  receive({});
  has_failed_ = false;
}

void Session::undo_to_savepoint() {
  actions_.resize(actions_at_savepoint_);
  undo("ROLLBACK TO SAVEPOINT part");
  release_savepoint();
}

void Session::roll_back() {
  actions_.clear();
  is_writer_ = false;
  try {
    undo("ROLLBACK");
  } catch (const DatabaseError&) {
    is_broken_ = true;
  }
}

std::vector<std::function<void()>> Session::commit() {
  // After a failure, COMMIT would roll back and say nothing.
  if (has_failed_) settle();
  execute("COMMIT");
  receive({});
  memory_.reset();
  is_writer_ = false;
  return std::exchange(actions_, {});
}

}  // namespace foldpost
