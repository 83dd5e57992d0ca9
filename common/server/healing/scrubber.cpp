#include "common/server/healing/scrubber.hpp"

#include <spdlog/spdlog.h>

#include "common/server/store/file_owners.hpp"

namespace foldpost {
namespace {

/// It rests for so many times as long as it has read.
constexpr int kRestForEachRead = 9;
constexpr Duration kLookForPassEvery = 3s;
/// A segment that is damaged here is fetched again, from a server that may be away.
constexpr Duration kWaitForSegment = 1h;

}  // namespace

std::vector<Hash> Scrubber::next_files(Transaction& tx, Place& place, bool may_skip) const {
  if (!place.after_seal) {
    auto hashes = file_owners::hashes_after(tx, place.after.value_or(Hash()));
    if (!hashes.empty()) {
      place.after = hashes.back();
      return hashes;
    }
  }
  const auto listed = seals::next_with_files(tx, place.after_seal.value_or(0));
  place = {.after_seal = listed.transform([](const seals::Listed& each) { return each.position; })};
  try {
    if (!listed) return {};
    return {std::from_range,
            segments.files_held(tx, listed->seal) | std::views::transform(&FileRef::sha256)};
  } catch (const HttpError& failure) {
    if (!may_skip) throw;
    spdlog::warn("some old results go unread in this pass: {}", failure.what());
    return {};
  }
}

bool Scrubber::read_some(bool may_skip, const std::stop_token& stop) const {
  std::optional<Time> began_at;
  Place place;
  std::tie(began_at, place.after, place.after_seal) = database.query_blocking([](Transaction& tx) {
    return tx
        .rows<std::optional<Time>, std::optional<Hash>, std::optional<std::int64_t>>(
            "SELECT began_at, after, after_seal FROM scrub_progress")
        .at(0);
  });
  const Time now = clock.now();
  const bool is_under_way = place.after || place.after_seal;
  if (!is_under_way && began_at && abs(now - *began_at) < every) return false;
  // The first pass waits its time too, as a server that has just started has other work.
  const auto hashes = began_at ? database.query_blocking([&](Transaction& tx) {
    return next_files(tx, place, may_skip);
  })
                               : std::vector<Hash>();
  std::chrono::steady_clock::duration rest{};
  for (const Hash& hash : hashes) {
    if (stop.stop_requested()) return false;
    const auto began = std::chrono::steady_clock::now();
    healer.inspect({{.sha256 = hash}});
    rest += kRestForEachRead * (std::chrono::steady_clock::now() - began);
    const auto whole = std::chrono::floor<Duration>(rest);
    os::pause_for(whole, stop);
    rest -= whole;
  }
  database.transact_blocking([&](Transaction& tx) {
    tx.execute("UPDATE scrub_progress SET began_at = $1, after = $2, after_seal = $3",
               is_under_way ? began_at : now, place.after, place.after_seal);
  });
  return place.after || place.after_seal;
}

void Scrubber::run(const std::stop_token& stop) const {
  Instant moved_at = clock.steady();
  while (!stop.stop_requested()) {
    try {
      const bool has_more = read_some(clock.steady() - moved_at > kWaitForSegment, stop);
      moved_at = clock.steady();
      if (has_more) continue;
    } catch (const std::exception& failure) {
      spdlog::debug("cannot scrub: {}", failure.what());
    }
    os::pause_for(kLookForPassEvery, stop);
  }
}

}  // namespace foldpost
