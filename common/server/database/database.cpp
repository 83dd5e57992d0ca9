#include "common/server/database/database.hpp"

#include <boost/scope/defer.hpp>

#include "common/server/database/writer.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kThreads = 8;
constexpr std::size_t kMaxSnapshots = 11;
constexpr std::size_t kMaxQueries = 4;

}  // namespace

class Database::Pool {
 public:
  Pool(std::string connection_string, Connection::Plans plans, std::ptrdiff_t size)
      : connection_string_(std::move(connection_string)), plans_(plans), free_(size) {}

  /// Waits while all the connections are in use.
  void run(Connection::Mode mode, const Transaction::Work& work) {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return free_ > 0; });
    --free_;
    std::unique_ptr<Connection> connection;
    if (!idle_.empty()) {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    const boost::scope::defer_guard give_back([&] {
      lock.lock();
      ++free_;
      if (connection) idle_.push_back(std::move(connection));
      returned_.notify_one();
    });
    if (!connection || !connection->is_usable())
      connection = std::make_unique<Connection>(connection_string_, plans_);
    connection->run(mode, work);
  }

 private:
  std::string connection_string_;
  Connection::Plans plans_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::ptrdiff_t free_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

Database::Database(const std::string& connection_string)
    : connection_string_(connection_string),
      snapshot_pool_(
          std::make_unique<Pool>(connection_string, Connection::Plans::any, kMaxSnapshots)),
      query_pool_(
          std::make_unique<Pool>(connection_string, Connection::Plans::indexed, kMaxQueries)),
      writer_(std::make_unique<Writer>(connection_string)),
      workers_(kThreads),
      query_workers_(kMaxQueries) {}

Database::~Database() = default;

Task<> Database::write(Transaction::Work work, WritePlace place) {
  return net::until_resumed([this, work = std::move(work), place](net::Resume resume) {
    writer_->add(work, std::move(resume), place);
  });
}

void Database::run(Mode mode, const Transaction::Work& work) {
  if (mode == Mode::write) {
    block_until_resumed([&](net::Resume resume) { writer_->add(work, std::move(resume)); });
  } else {
    (mode == Mode::statements ? query_pool_ : snapshot_pool_)->run(mode, work);
  }
}

void Database::transact_first_blocking(const Transaction::Work& work) {
  block_until_resumed(
      [&](net::Resume resume) { writer_->add(work, std::move(resume), WritePlace::first); });
}

void Database::guard_writes(Transaction::Work check) {
  writer_->guard(std::move(check));
}

double Database::seconds_worked() const {
  return workers_.seconds_worked() + query_workers_.seconds_worked() + writer_->seconds_worked();
}

void Database::join() {
  workers_.join();
  query_workers_.join();
  writer_->catch_up();
}

}  // namespace foldpost
