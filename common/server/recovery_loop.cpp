#include "common/server/recovery_loop.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {

void run_recovery(const std::stop_token& stop, Node& node, const Recover& recover) {
  constexpr Duration kIdleCheck = 1s;
  const auto next = [&](Transaction& tx) { return returned_tickets::next(tx, node.clock.now()); };
  while (!stop.stop_requested()) {
    const auto seen = node.peers.heard().mark();
    try {
      if (const auto returned =
              node.knows_its_past() ? node.database.read_here(next) : std::nullopt) {
        node.blobs.require_usable();
        recover(*returned, stop);
        continue;
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot go on with recovery: {}", failure.what());
    }
    node.peers.heard().wait(seen, kIdleCheck, stop);
  }
}

bool has_files_of(Transaction& tx, const Node& node, const Receipt& own) {
  return Journal::contains(tx, own.manifest) &&
         node.blobs.has_all(Journal::get(tx, own.manifest).peek<Manifest>().files);
}

}  // namespace foldpost
