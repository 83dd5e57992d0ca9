#include "common/server/processes/election.hpp"

#include <spdlog/spdlog.h>

#include "common/crypto/random.hpp"
#include "common/server/storage/migrate.hpp"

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
  require_own_database(connect(), folder.settings.name,
                       DirectoryFile(os::real_disk(), folder.path).current().signer());
  vote();
  thread_ = std::jthread(std::bind_front(&Election::keep_voting, this));
}

Election::Seat Election::seat() const {
  const std::scoped_lock lock(mutex_);
  return {.term = own_, .ended = seat_ends_.get_token()};
}

std::optional<Term> Election::leader() const {
  const std::scoped_lock lock(mutex_);
  return leader_;
}

Session& Election::connect() {
  if (session_) return *session_;
  holds_lock_ = false;
  auto fresh = std::make_unique<Session>(folder_.settings.database.value_or(""));
  // A standby has locks of its own, which settle nothing.
  if (fresh->value<bool>("SELECT pg_is_in_recovery()")) {
    throw DatabaseError("PostgreSQL: this is a standby, which takes no writes");
  }
  fresh->execute("SELECT set_config('idle_session_timeout', $1, false)", kLongestSilence);
  session_ = std::move(fresh);
  return *session_;
}

void Election::vote() {
  const auto begun = begun_.get();
  Session& session = connect();
  holds_lock_ =
      holds_lock_ || session.value<bool>("SELECT pg_try_advisory_lock(hashtext('foldpost lead'))");
  std::optional<Term::Number> number;
  std::optional<std::string> url;
  std::optional<std::string> store;
  if (session.value<bool>("SELECT to_regclass('lead') IS NOT NULL")) {
    std::tie(number, url, store) = session
                                       .rows<decltype(number), decltype(url), decltype(store)>(
                                           "SELECT term, url, store FROM lead")
                                       .at(0);
  }

  const auto own = seat().term;
  // Another may have led while we were cut off, and then all that we have in memory is out of date.
  if (holds_lock_ && (!own || (own == begun && own->number != number))) {
    end_earlier_writer(session);
    take_seat(Term{.number = random_id<Term::Number>(), .url = own_url(session, folder_.settings)});
  } else if (!holds_lock_ && own) {
    take_seat(std::nullopt);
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

void Election::take_seat(std::optional<Term> term) {
  std::unique_lock lock(mutex_);
  own_ = std::move(term);
  std::stop_source ended;
  ended.swap(seat_ends_);
  lock.unlock();
  ended.request_stop();
}

void Election::keep_voting(const std::stop_token& stop) {
  for (; !stop.stop_requested(); os::pause_for(kVoteEvery, stop)) {
    try {
      vote();
    } catch (const std::exception& failure) {
      if (std::exchange(session_, nullptr))
        spdlog::warn("cannot tell which process leads: {}", failure.what());
    }
  }
}

}  // namespace foldpost
