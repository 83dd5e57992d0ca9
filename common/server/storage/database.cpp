#include "common/server/storage/database.hpp"

#include <libpq-fe.h>
#include <spdlog/spdlog.h>

#include <condition_variable>
#include <mutex>
#include <pqxx/pqxx>
#include <unordered_map>

namespace foldpost {
namespace {

constexpr std::size_t kThreads = 8;
constexpr std::size_t kMaxConnections = 16;

/// A database that has dropped off the network must fail its calls, not hang them.
const std::map<std::string, std::string>& network_limits() {
  static const std::map<std::string, std::string> limits{{"connect_timeout", "10"},
                                                         {"tcp_user_timeout", "30000"},
                                                         {"keepalives_idle", "10"},
                                                         {"keepalives_interval", "5"}};
  return limits;
}

struct Connection {
  explicit Connection(const std::string& settings) : link(settings, network_limits()) {
    // A receipt must not be sent before its commit is on disk, whatever the server's default is.
    pqxx::nontransaction(link).exec(
        "SET client_min_messages = warning; SET client_encoding = 'UTF8'; SET bytea_output = hex;"
        "SET jit = off; SET lock_timeout = '30s';"
        "SET tcp_keepalives_idle = 10; SET tcp_user_timeout = '30s';"
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'");
  }

  /// Statements are prepared on first use, and known by the address of their text.
  const std::string& prepared(Sql sql) {
    if (const auto known = statements.find(sql.text); known != statements.end()) {
      return known->second;
    }
    const std::string name = fmt::format("s{}", statements.size());
    link.prepare(name, sql.text);
    return statements[sql.text] = name;
  }

  pqxx::connection link;
  std::unordered_map<const char*, std::string> statements;
};

using Access = Database::Access;

class OpenTransaction final : public Transaction {
 public:
  OpenTransaction(Connection& connection, Access access) : connection_(connection) {
    if (access == Access::derive) {
      work_ = std::make_unique<pqxx::work>(connection.link);
      work_->exec("SET LOCAL synchronous_commit = off");
    } else if (access == Access::write) {
      work_ = std::make_unique<pqxx::work>(connection.link);
      execute("SELECT pg_advisory_xact_lock(hashtext('foldpost writer'))");
    } else {
      work_ =
          std::make_unique<pqxx::transaction<pqxx::repeatable_read, pqxx::write_policy::read_only>>(
              connection.link);
    }
  }

  void run_script(std::string_view script) override { work_->exec(script); }
  void after_commit(std::function<void()> action) override {
    actions_.push_back(std::move(action));
  }

  void commit() {
    work_->commit();
    for (const auto& action : actions_) action();
  }

 protected:
  std::int64_t run(Sql sql, const std::vector<SqlParameter>& parameters,
                   const TakeRow& take) override {
    pqxx::params bound;
    for (const auto& [value, binary] : parameters) {
      if (!value) {
        bound.append();
      } else if (binary) {
        bound.append(pqxx::binary_cast(*value));
      } else if (value->contains('\0')) {
        throw BadInput("text must not hold a zero byte");
      } else {
        bound.append(*value);
      }
    }
    const pqxx::result result = work_->exec(pqxx::prepped{connection_.prepared(sql)}, bound);
    std::vector<SqlField> fields;
    for (const auto& row : result) {
      fields.clear();
      for (const auto& field : row) {
        fields.push_back(field.is_null() ? SqlField() : SqlField(field.view()));
      }
      take(fields);
    }
    return result.affected_rows();
  }

 private:
  Connection& connection_;
  std::unique_ptr<pqxx::transaction_base> work_;
  std::vector<std::function<void()>> actions_;
};

}  // namespace

class Database::Pool {
 public:
  explicit Pool(std::string settings) : settings_(std::move(settings)) {}

  /// One of the pool's places. It may come without a connection, and goes back with one if open.
  struct Lease {
    explicit Lease(Pool& from) : pool(from) {
      std::unique_lock lock(pool.mutex_);
      pool.returned_.wait(lock, [&] { return pool.leased_ < kMaxConnections; });
      ++pool.leased_;
      if (pool.idle_.empty()) return;
      connection = std::move(pool.idle_.back());
      pool.idle_.pop_back();
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::scoped_lock lock(pool.mutex_);
      --pool.leased_;
      if (connection && connection->link.is_open()) pool.idle_.push_back(std::move(connection));
      pool.returned_.notify_one();
    }

    std::unique_ptr<OpenTransaction> begin(Access access) {
      try {
        if (connection) return std::make_unique<OpenTransaction>(*connection, access);
      } catch (const pqxx::failure&) {
        connection.reset();  // PostgreSQL has restarted since this was last used.
      }
      connection = std::make_unique<Connection>(pool.settings_);
      return std::make_unique<OpenTransaction>(*connection, access);
    }

    Pool& pool;
    std::unique_ptr<Connection> connection;
  };

 private:
  std::string settings_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t leased_ = 0;
  std::vector<std::unique_ptr<Connection>> idle_;
};

Database::Database(std::string connection_string)
    : pool_(std::make_unique<Pool>(std::move(connection_string))), workers_(kThreads) {}

Database::~Database() = default;

void wait_while_starting(const std::string& connection_string, const std::stop_token& stop) {
  for (bool said = false; PQping(connection_string.c_str()) == PQPING_REJECT; said = true) {
    if (stop.stop_requested()) throw Error("stopped before PostgreSQL was ready");
    if (!said) spdlog::info("waiting for PostgreSQL, which takes no connections just now");
    os::pause_for(200ms, stop);
  }
}

void Database::run(Access access, const std::function<void(Transaction&)>& work) {
  try {
    Pool::Lease lease(*pool_);
    const auto transaction = lease.begin(access);
    work(*transaction);
    transaction->commit();
  } catch (const pqxx::failure& failure) {
    const std::string_view message = trimmed(failure.what());
    throw DatabaseError("PostgreSQL: {}", message.substr(0, message.find('\n')));
  }
}

}  // namespace foldpost
