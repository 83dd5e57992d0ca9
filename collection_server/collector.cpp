#include "collection_server/collector.hpp"

#include "collection_server/forwarder.hpp"
#include "collection_server/retention.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/recovery_loop.hpp"

namespace foldpost {
namespace {

/// Takes a result back into custody if its files outlived the database. If they did not, and the
/// origin still waits for them, it is told, so that it issues the unit again at once.
void recover(Node& node, const returned_tickets::Returned& returned,
             const std::stop_token& /*stop*/) {
  const Ticket& ticket = returned.ticket;
  node.database.transact_here([&](Transaction& tx) {
    returned_tickets::remove(tx, ticket.id);
    const TicketHistory history = Journal::history(tx, ticket.id);
    const auto* own = history.receipt_by(node.name());
    if (own == nullptr || result_queue::held_manifest(tx, ticket.id)) return;
    if (has_files_of(tx, node, own->record)) {
      result_queue::add_again(tx, history, node.name());
    } else if (!history.judged_manifest() && !history.lost_by(node.name())) {
      node.journal.append(tx,
                          node.registrar.clerk(ticket.origin).admit_loss(own->record).envelope());
    }
  });
}

}  // namespace

// Every work server, not only those that it now collects for: it may still hold their results.
Collector::Collector(Node& node)
    : node_(node),
      forwarders_(
          node.directory, [](const ServerEntry& server) { return server.role == Role::work; },
          [this](const std::stop_token& stop, const std::string& origin) {
            forward_results(node_, origin, stop);
          }),
      recovery_(run_recovery, std::ref(node), std::bind_front(recover, std::ref(node))) {}

void Collector::add_status(Transaction& tx, ServerStatus& status) {
  status.held = result_queue::count_waiting(tx);
}

void Collector::tidy(const std::stop_token& stop) {
  for (const ServerEntry& peer : node_.active_peers()) {
    if (peer.role == Role::work) end_retention(node_, peer.name, stop);
  }
}

}  // namespace foldpost
