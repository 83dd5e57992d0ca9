#pragma once

#include "client/client_folder.hpp"
#include "client/server_health.hpp"
#include "client/unit_store.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {

/// What the parts of a running client share.
struct Host {
  Host(ClientFolder client_folder, os::Disk& its_disk, const os::Clock& its_clock)
      : folder(std::move(client_folder)),
        disk(its_disk),
        clock(its_clock),
        directory(disk, folder.path),
        units(disk, folder.path),
        servers(disk, clock, folder.path, changed) {}

  /// `patience` can only shorten the stall limit.
  ServerLink link_to(const std::string& server, const std::stop_token& stop,
                     Duration patience = Duration::max()) {
    return {{.key = folder.host_key,
             .directory = directory,
             .options = {.stall_limit = std::min(folder.settings.stall_limit, patience)}},
            server,
            stop};
  }

  ClientFolder folder;
  os::Disk& disk;
  const os::Clock& clock;
  /// Raised whenever a queue or a server's wait has changed.
  os::Event changed;
  DirectoryFile directory;
  UnitStore units;
  ServerHealth servers;
};

}  // namespace foldpost
