#include "common/server/storage/database.hpp"

#include <libpq-fe.h>
#include <spdlog/spdlog.h>

#include "common/server/storage/writer.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kThreads = 8;
constexpr std::size_t kMaxReaders = 12;
constexpr std::size_t kMaxGlancers = 4;

}  // namespace

class Database::Pool {
 public:
  Pool(std::string settings, bool is_for_glances)
      : settings_(std::move(settings)), is_for_glances_(is_for_glances) {}

  /// One of the pool's places.
  class Lease {
   public:
    explicit Lease(Pool& pool) : pool_(pool) {
      std::unique_lock lock(pool_.mutex_);
      pool_.returned_.wait(lock, [&] {
        return pool_.leased_ < (pool_.is_for_glances_ ? kMaxGlancers : kMaxReaders);
      });
      ++pool_.leased_;
      if (pool_.idle_.empty()) return;
      session_ = std::move(pool_.idle_.back());
      pool_.idle_.pop_back();
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::scoped_lock lock(pool_.mutex_);
      --pool_.leased_;
      if (session_) pool_.idle_.push_back(std::move(session_));
      pool_.returned_.notify_one();
    }

    Session& connect() {
      if (session_ && !session_->is_usable()) session_.reset();
      if (session_) return *session_;
      session_ = std::make_unique<Session>(pool_.settings_);
      if (pool_.is_for_glances_) session_->prefer_indexes();
      return *session_;
    }

   private:
    Pool& pool_;
    std::unique_ptr<Session> session_;
  };

 private:
  std::string settings_;
  bool is_for_glances_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t leased_ = 0;
  std::vector<std::unique_ptr<Session>> idle_;
};

Database::Database(const std::string& connection_string)
    : readers_(std::make_unique<Pool>(connection_string, false)),
      glancers_(std::make_unique<Pool>(connection_string, true)),
      writer_(std::make_unique<Writer>(connection_string)),
      workers_(kThreads),
      glance_workers_(kMaxGlancers) {}

Database::~Database() = default;

void wait_while_starting(const std::string& connection_string, const std::stop_token& stop) {
  for (bool said = false; PQping(connection_string.c_str()) == PQPING_REJECT; said = true) {
    if (stop.stop_requested()) throw Error("stopped before PostgreSQL was ready");
    if (!said) spdlog::info("waiting for PostgreSQL, which takes no connections just now");
    os::pause_for(200ms, stop);
  }
}

Task<> Database::write(std::function<void(Transaction&)> work) {
  return net::until_resumed([this, work = std::move(work)](net::Resume resume) {
    writer_->add(work, std::move(resume));
  });
}

void Database::run(Access access, const std::function<void(Transaction&)>& work) {
  if (access == Access::write) {
    block_until_resumed([&](net::Resume resume) { writer_->add(work, std::move(resume)); });
    return;
  }
  Pool::Lease lease(access == Access::glance ? *glancers_ : *readers_);
  Session& session = lease.connect();
  try {
    if (access == Access::read) session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    if (access == Access::derive) {
      session.execute("BEGIN");
      session.execute("SET LOCAL synchronous_commit = off");
      // Or a process that froze here would keep its locks from the next leader.
      session.execute("SET LOCAL idle_in_transaction_session_timeout = '2min'");
    }
    work(session);
    if (access == Access::glance) {
      session.settle();
    } else {
      for (const auto& action : session.commit()) action();
    }
  } catch (...) {
    session.roll_back();
    throw;
  }
}

void Database::transact_first_here(const std::function<void(Transaction&)>& work) {
  block_until_resumed(
      [&](net::Resume resume) { writer_->add(work, std::move(resume), Writer::Place::first); });
}

void Database::guard_writes(std::function<void(Transaction&)> check) {
  writer_->guard(std::move(check));
}

double Database::seconds_worked() const {
  return workers_.seconds_worked() + glance_workers_.seconds_worked() + writer_->seconds_worked();
}

void Database::join() {
  workers_.join();
  glance_workers_.join();
  writer_->catch_up();
}

}  // namespace foldpost
