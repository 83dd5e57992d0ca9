#include "common/server/journal/donor_names.hpp"
#include "common/server/pruning/snapshot.hpp"
#include "common/server/routes/routes.hpp"

namespace foldpost {

Task<Response> SnapshotRoutes::get_snapshot(Request& request) const {
  require_server(request, self, "have a snapshot");
  co_return co_await database.read([&](Transaction& tx) {
    // The file outlives its folder for as long as it is open.
    const os::ScratchFolder folder(scratch);
    write_snapshot(tx, *disk.open(folder.path() / "snapshot", os::Readers::owner));
    return Response{.content_type = "application/octet-stream",
                    .file = std::make_shared<os::ReadableFile>(folder.path() / "snapshot")};
  });
}

Task<Response> SnapshotRoutes::post_names(Request& request) const {
  require_server(request, self, "ask for names");
  const auto query = decode<NameQuery>(co_await request.read_body(kMaxMessageBytes));
  require_between("the number of aliases", query.aliases.size(), 0, NameQuery::kMaxAliases);
  co_return json_response(NameList{.names = co_await database.read([&](Transaction& tx) {
    return donor_names::find(tx, query.aliases);
  })});
}

void SnapshotRoutes::add_to(Router& router) const {
  router.add("GET", route::kSnapshot, &SnapshotRoutes::get_snapshot, *this);
  router.add("POST", route::kNames, &SnapshotRoutes::post_names, *this);
}

}  // namespace foldpost
