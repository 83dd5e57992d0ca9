#include "collection_server/collection_server.hpp"

#include "collection_server/change_route.hpp"
#include "collection_server/copier.hpp"
#include "collection_server/forwarder.hpp"
#include "collection_server/second_copies.hpp"

namespace foldpost {

void lead_collection_server(const LeaderStart& start) {
  Leader leader(start);
  const Custody::Parts parts(leader.self, leader.clock, leader.peers, leader.database,
                             leader.journal, leader.blobs);
  CopyRoom room(leader.admission, !start.folder.settings.store);
  room.set_kept(leader.database.read_blocking(second_copies::bytes_kept));
  const SealedCopier sealed(leader.files, leader.clock, leader.database, leader.segments, room);
  Custody custody(parts, room, sealed);
  CopyPlanner planner(parts, leader.healer);
  const Copier copier(parts, leader.files, planner, room);
  // Every work server, not only those that it now collects for: it may still hold their results.
  const auto is_origin = [](const ServerEntry& server) { return server.role == Role::work; };
  const ThreadPerServer forwarders(
      leader.directory, is_origin,
      std::bind_front(forward_results, parts, std::ref(leader.results_queued)));
  const std::jthread planning(std::bind_front(&CopyPlanner::run, &planner));
  const ThreadPerServer copiers(leader.directory, is_origin,
                                std::bind_front(&Copier::copy_results_of, &copier));
  leader.serve(
      {.role = custody,
       .recover = [&](const auto& returned, FileFetcher& /*fetcher*/,
                      const auto& /*stop*/) { custody.recover(returned.ticket); },
       .add_routes =
           [&](Router& router) { ChangeRoute(parts, leader.disk_workers).add_to(router); }});
}

}  // namespace foldpost
