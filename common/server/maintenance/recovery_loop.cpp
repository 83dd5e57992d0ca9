#include "common/server/maintenance/recovery_loop.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {

void RecoveryLoop::run(const std::stop_token& stop, const Recover& recover) const {
  constexpr Duration kIdleCheck = 1s;
  const auto next = [&](Transaction& tx) { return returned_tickets::next(tx, clock.now()); };
  while (!stop.stop_requested()) {
    const auto seen = peers.heard().mark();
    try {
      if (const auto returned =
              peers.agree_that_we_lack_nothing() ? database.read_blocking(next) : std::nullopt) {
        blobs.require_usable();
        recover(*returned, stop);
        continue;
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot go on with recovery: {}", failure.what());
    }
    peers.heard().wait(seen, kIdleCheck, stop);
  }
}

}  // namespace foldpost
