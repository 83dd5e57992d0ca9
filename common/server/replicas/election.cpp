#include "common/server/replicas/election.hpp"

#include <spdlog/spdlog.h>

#include "common/crypto/random.hpp"
#include "common/server/database/migrate.hpp"

namespace foldpost {
namespace {

constexpr Duration kVoteEvery = 500ms;

std::string own_url(Transaction& tx, const ServerSettings& settings) {
  HostAndPort address = settings.process_address.value_or(settings.listen);
  if (address.host == "0.0.0.0" || address.host == "[::]") {
    // The address from which we reach the database is likely to be one that the others can reach.
    address.host = tx.value<std::string>("SELECT coalesce(host(inet_client_addr()), '127.0.0.1')");
    if (address.host == "::1") address.host = "127.0.0.1";
    if (address.host.contains(':')) address.host = "[" + address.host + "]";
  }
  return address.https_url();
}

/// A leader that froze in the middle of a write would hold everyone up.
void end_earlier_writer(Transaction& tx) {
  tx.value<std::int64_t>(R"sql(
      SELECT count(pg_terminate_backend(pid)) FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE locktype = 'advisory' AND granted AND objid = hashtext('foldpost writer')::oid
      AND (datname, usename) = (current_database(), current_user))sql");
}

}  // namespace

Election::Election(const ServerFolder& folder) : folder_(folder) {
  with_connection([&](Transaction& tx) {
    require_own_database(tx, folder.settings.name,
                         DirectoryFile(os::real_disk(), folder.path).network_key());
    vote(tx);
  });
  thread_ = std::jthread(std::bind_front(&Election::keep_voting, this));
}

Election::Mandate Election::mandate() const {
  const std::scoped_lock lock(mutex_);
  return {.term = own_, .ended = mandate_ends_.get_token()};
}

std::optional<Term> Election::leader() const {
  const std::scoped_lock lock(mutex_);
  return leader_;
}

void Election::with_connection(const Transaction::Work& work) {
  if (!connection_) {
    holds_lock_ = false;
    auto fresh = std::make_unique<Connection>(folder_.settings.database.value_or(""));
    fresh->run(Connection::Mode::statements, [](Transaction& tx) {
      // A standby has locks of its own, which settle nothing.
      if (tx.value<bool>("SELECT pg_is_in_recovery()")) {
        throw DatabaseError("PostgreSQL: this is a standby, which takes no writes");
      }
      tx.execute("SELECT set_config('idle_session_timeout', $1, false)", kLongestSilence);
    });
    connection_ = std::move(fresh);
  }
  connection_->run(Connection::Mode::statements, work);
}

void Election::vote(Transaction& tx) {
  const auto begun = begun_.get();
  holds_lock_ =
      holds_lock_ || tx.value<bool>("SELECT pg_try_advisory_lock(hashtext('foldpost lead'))");
  const auto [number, url, store] = LeaderRecord::read(tx);

  const auto own = mandate().term;
  // Another may have led while we were cut off, and then all that we have in memory is out of date.
  if (holds_lock_ && (!own || (own == begun && own->number != number))) {
    end_earlier_writer(tx);
    set_term(Term{.number = random_id<Term::Number>(), .url = own_url(tx, folder_.settings)});
  } else if (!holds_lock_ && own) {
    set_term(std::nullopt);
  }

  const auto own_store = folder_.settings.store.transform(&S3Settings::url);
  const bool has_other_store = !holds_lock_ && url && own_store && store != own_store;
  if (has_other_store && !has_other_store_) {
    spdlog::error("the process that leads has its files in {}, not {}: give both the same 'store'",
                  store.value_or("its own folder"), *own_store);
  }
  has_other_store_ = has_other_store;
  const std::scoped_lock lock(mutex_);
  leader_ = number && url && !has_other_store ? std::optional(Term{.number = *number, .url = *url})
                                              : std::nullopt;
}

void Election::set_term(std::optional<Term> term) {
  std::unique_lock lock(mutex_);
  own_ = std::move(term);
  std::stop_source ended;
  ended.swap(mandate_ends_);
  lock.unlock();
  ended.request_stop();
}

void Election::keep_voting(const std::stop_token& stop) {
  for (; !stop.stop_requested(); os::pause_for(kVoteEvery, stop)) {
    try {
      with_connection([this](Transaction& tx) { vote(tx); });
    } catch (const std::exception& failure) {
      if (std::exchange(connection_, nullptr))
        spdlog::warn("cannot tell which process leads: {}", failure.what());
    }
  }
}

}  // namespace foldpost
