#include "collection_server/collection_server.hpp"

#include "collection_server/custody.hpp"
#include "collection_server/forwarder.hpp"

namespace foldpost {

void lead_collection_server(const LeaderStart& start) {
  Leader leader(start);
  const Custody::Parts parts(leader.self, leader.clock, leader.peers, leader.database,
                             leader.journal, leader.blobs);
  Custody custody(parts, start.folder.settings.retention);
  // Every work server, not only those that it now collects for: it may still hold their results.
  const ThreadPerServer forwarders(
      leader.directory, [](const ServerEntry& server) { return server.role == Role::work; },
      std::bind_front(forward_results, parts));
  leader.serve({.role = custody, .recover = [&](const auto& returned, const auto& /*stop*/) {
                  custody.recover(returned.ticket);
                }});
}

}  // namespace foldpost
