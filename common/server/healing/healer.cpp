#include "common/server/healing/healer.hpp"

#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>

#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/missing_files.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookForMissingEvery = 1s;
/// For so long a caller is told to wait for a file, rather than that it is gone.
constexpr Duration kHopeToHealFor = 10s;
constexpr Duration kHopeToRecoverFor = 10min;

Time next_search(Time since, Time now) {
  return now + std::clamp<Duration>((now - since) / 4, 2s, 10min);
}

}  // namespace

std::optional<std::string> Healer::find_damage(const Hash& hash) const try {
  return files_.blobs.find_damage({.name = "stored", .sha256 = hash});
} catch (const StoreUnavailable&) {
  throw;
} catch (const Error& unreadable) {
  return unreadable.what();
}

bool Healer::inspect(const std::vector<FileRef>& files) {
  bool has_found_any = false;
  for (const FileRef& file : files) {
    const auto damage = find_damage(file.sha256);
    const auto is_owned = [&](Transaction& tx) { return file_owners::is_owned(tx, file.sha256); };
    if (!damage || !database_.query_blocking(is_owned)) continue;
    has_found_any = true;
    database_.transact_blocking([&](Transaction& tx) {
      if (missing_files::since(tx, file.sha256)) return;
      spdlog::warn("{}: looking for a good copy", *damage);
      want(tx, {file});
    });
  }
  return has_found_any;
}

void Healer::want(Transaction& tx, const std::vector<FileRef>& files) {
  missing_files::add(tx, files, clock_.now());
  tx.after_commit([this] { wanted_.raise(); });
}

bool Healer::heal(const Hash& hash, FileFetcher& fetcher) {
  const auto is_owned = [&](Transaction& tx) { return file_owners::is_owned(tx, hash); };
  if (!database_.query_blocking(is_owned) || !find_damage(hash)) return true;
  const auto source = fetcher.fetch(hash, files_.peers.reached());
  if (source) spdlog::info("fetched the file {} from {}", hash, *source);
  return source.has_value();
}

void Healer::run(const std::stop_token& stop) {
  FileFetcher fetcher(files_, stop);
  while (!stop.stop_requested()) {
    const auto seen = wanted_.mark();
    try {
      const auto due = database_.query_blocking(
          [&](Transaction& tx) { return missing_files::due(tx, clock_.now()); });
      for (const auto& [hash, since] : due) {
        const bool is_healed = heal(hash, fetcher);
        if (stop.stop_requested()) return;
        database_.transact_blocking([&](Transaction& tx) {
          if (is_healed) {
            missing_files::remove(tx, {{.sha256 = hash}});
          } else {
            missing_files::put_off(tx, hash, next_search(since, clock_.now()));
          }
        });
      }
      if (!due.empty()) continue;
    } catch (const std::exception& failure) {
      // A full disk, a store that is down and a dead database are each logged by what they stop.
      spdlog::debug("cannot heal files: {}", failure.what());
    }
    wanted_.wait(seen, kLookForMissingEvery, stop);
  }
}

void Healer::require_whole(const Hash& hash) {
  const auto since = [&](Transaction& tx) { return missing_files::since(tx, hash); };
  const std::vector<FileRef> asked(1, {.sha256 = hash});
  if (!database_.query_blocking(since) && !inspect(asked) && files_.blobs.has(hash)) return;
  const Time now = clock_.now();
  const bool may_come_back =
      !files_.peers.agree_that_we_lack_nothing() || database_.query_blocking([&](Transaction& tx) {
        if (const auto missed_at = since(tx))
          return now - *missed_at < kHopeToHealFor && !files_.peers.reached().empty();
        return returned_tickets::any_since(tx, now - kHopeToRecoverFor);
      });
  if (may_come_back) {
    throw HttpError(Status::unavailable, 1s, "{} is looking for a good copy of the file {}",
                    files_.self.name, hash);
  }
  // It may have been healed just now.
  if (find_damage(hash))
    throw HttpError(Status::not_found, "{} has no good copy of the file {}", files_.self.name,
                    hash);
}

Task<Response> Healer::post_check(Request& request) {
  std::ignore = request.caller();
  const Hash hash = Hash::parse(request.captures[0]);
  if (admission_.is_store_down()) throw HttpError(Status::unavailable, "{}", kStoreIsDown);
  // A check costs its caller nothing, so checks must leave the threads to transfers.
  constexpr int kChecksAtOnce = 2;
  const int running = ++checks_running_;
  const boost::scope::defer_guard leave([this] { --checks_running_; });
  if (running > kChecksAtOnce)
    throw HttpError(Status::unavailable, 1s, "other files are being checked");
  co_await disk_workers_.run([&] { require_whole(hash); });
  co_return Response{.body = "{}"};
}

void Healer::add_routes(Router& router) {
  router.add("POST", route::kBlobCheck, &Healer::post_check, this);
}

}  // namespace foldpost
