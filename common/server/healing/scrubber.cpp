#include "common/server/healing/scrubber.hpp"

#include <spdlog/spdlog.h>

#include "common/server/store/file_owners.hpp"

namespace foldpost {
namespace {

/// It rests for so many times as long as it has read.
constexpr int kRestForEachRead = 9;
constexpr Duration kLookForPassEvery = 3s;

}  // namespace

bool Scrubber::read_some(const std::stop_token& stop) const {
  const auto [began_at, after] = database.query_blocking([](Transaction& tx) {
    return tx
        .rows<std::optional<Time>, std::optional<Hash>>(
            "SELECT began_at, after FROM scrub_progress")
        .at(0);
  });
  const Time now = clock.now();
  if (!after && began_at && abs(now - *began_at) < every) return false;
  // The first pass waits its time too, as a server that has just started has other work.
  const auto hashes = began_at ? database.query_blocking([&](Transaction& tx) {
    return file_owners::hashes_after(tx, after.value_or(Hash()));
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
    tx.execute("UPDATE scrub_progress SET began_at = $1, after = $2", after ? began_at : now,
               hashes.empty() ? std::nullopt : std::optional(hashes.back()));
  });
  return !hashes.empty();
}

void Scrubber::run(const std::stop_token& stop) const {
  while (!stop.stop_requested()) {
    try {
      if (read_some(stop)) continue;
    } catch (const std::exception& failure) {
      spdlog::debug("cannot scrub: {}", failure.what());
    }
    os::pause_for(kLookForPassEvery, stop);
  }
}

}  // namespace foldpost
