#pragma once

#include "client/network/servers.hpp"
#include "client/page/molecule_source.hpp"
#include "client/page/routes.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

/// For a client that is running: what it is doing, its settings, and its donor's other machines.
struct OwnerRoutes {
  const ClientFolder& folder;
  Servers& servers;
  const SpaceBudget& space;
  MoleculeSource& molecules;
  /// It is called only while someone looks.
  std::function<ClientStatus()> read_status;

  void add_to(Router& router, const PageContext& page) const;

 private:
  void add_calls_to_servers(Router& router, const PageContext& page) const;
  [[nodiscard]] MachineList list_machines(const std::stop_token& stop) const;
};

}  // namespace foldpost
