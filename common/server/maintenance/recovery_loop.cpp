#include "common/server/maintenance/recovery_loop.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {

void RecoveryLoop::run(const std::stop_token& stop, const Recover& recover) const {
  constexpr Duration kIdleCheck = 1s;
  const auto next = [&](Transaction& tx) { return returned_tickets::next(tx, clock.now()); };
  FileFetcher fetcher(files, stop);
  for (bool may_be_rebuilding = true; !stop.stop_requested();) {
    const auto seen = peers.heard().mark();
    try {
      const bool has_all_records = peers.agree_that_we_lack_nothing();
      if (has_all_records && std::exchange(may_be_rebuilding, false) && fs::exists(rebuilding_file))
        files.disk.remove(rebuilding_file);
      if (const auto returned = has_all_records ? database.read_blocking(next) : std::nullopt) {
        files.blobs.require_usable();
        recover(*returned, fetcher, stop);
        continue;
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot go on with recovery: {}", failure.what());
    }
    peers.heard().wait(seen, kIdleCheck, stop);
  }
}

}  // namespace foldpost
