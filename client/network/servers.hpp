#pragma once

#include "client/network/metered_network.hpp"
#include "client/network/server_health.hpp"
#include "client/rules/live_settings.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {

/// How a running client reaches the network's servers. Any thread may call it.
struct Servers {
  PrivateKey host_key;
  const LiveSettings& settings;
  DirectoryFile directory;
  MeteredNetwork network;
  ServerHealth health;

  /// `patience` can only shorten the stall limit.
  ServerLink link_to(const std::string& server, const std::stop_token& stop,
                     Duration patience = Duration::max()) {
    return {{.key = host_key,
             .directory = directory,
             .options = network.options(std::min(settings.current()->stall_limit, patience))},
            server,
            stop};
  }

  /// As ServerHealth::failed, unless it was the owner's rules that cut the call.
  void call_failed(const std::string& server, std::string_view doing, const std::string& problem,
                   std::optional<Duration> wait, std::optional<TicketId> about = {}) {
    if (!network.why_closed()) health.failed(server, doing, problem, wait, about);
  }
};

}  // namespace foldpost
