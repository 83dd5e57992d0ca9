#pragma once

#include "client/client_folder.hpp"
#include "client/history.hpp"
#include "client/input_cache.hpp"
#include "client/line/line.hpp"
#include "client/rules/live_settings.hpp"
#include "client/server_health.hpp"
#include "client/transfers.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {

/// What the parts of a running client share.
struct Host {
  static constexpr std::size_t kReceiptsInMind = 100;

  Host(ClientFolder client_folder, os::Disk& its_disk, const os::Clock& its_clock)
      : folder(std::move(client_folder)),
        disk(its_disk),
        clock(its_clock),
        settings(folder.path),
        line(disk, clock, folder.path, settings.current()->line),
        directory(disk, folder.path),
        units(disk, folder.path),
        history(units, kReceiptsInMind),
        cache(disk, folder.path, units),
        servers(disk, clock, folder.path, changed) {}

  /// `patience` can only shorten the stall limit.
  ServerLink link_to(const std::string& server, const std::stop_token& stop,
                     Duration patience = Duration::max()) {
    return {{.key = folder.host_key,
             .directory = directory,
             .options = line.options(std::min(settings.current()->stall_limit, patience))},
            server,
            stop};
  }

  /// As ServerHealth::failed, unless it was the owner's rules that cut the call.
  void call_failed(const std::string& server, std::string_view doing, const std::string& problem,
                   std::optional<Duration> wait, std::optional<TicketId> about = {}) {
    if (!line.why_closed()) servers.failed(server, doing, problem, wait, about);
  }

  ClientFolder folder;
  os::Disk& disk;
  const os::Clock& clock;
  /// Raised whenever a queue, a wait, an order or a setting has changed.
  os::Event changed;
  LiveSettings settings;
  Line line;
  DirectoryFile directory;
  UnitStore units;
  History history;
  InputCache cache;
  ServerHealth servers;
  Transfers transfers;
  /// Held while a device asks for a ticket, so that no two count on the same room under a cap.
  std::mutex asking;
};

}  // namespace foldpost
