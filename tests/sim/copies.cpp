// What a simulated server does to have every result that it should. The decisions are production's.

#include "common/delivery/second_copy.hpp"
#include "tests/sim/server.hpp"

namespace foldpost::sim {

void Server::lose_disk() {
  for (const auto& [id, held] : disk.results)
    network_.results.at(held.parcel.manifest.hash()).was_on_lost_disk = true;
  process_.reset();
  disk.folder.remove(network_.scratch.path() / name);
  disk.blobs.files.clear();
  static_cast<Database&>(disk) = {.epoch = disk.epoch + 1};
  for (const auto& [other, peer] : network_.servers) {
    if (other != name) disk.unread_peers.insert(other);
  }
}

std::optional<CopyReport> Server::report_on(const TicketId& id) {
  if (!disk.unread_peers.empty()) return std::nullopt;
  return report_copies(id, disk.histories[id], name, disk.results.contains(id),
                       process_->peers.reached());
}

std::optional<Hash> Server::lacking_result(const TicketId& id) {
  const TicketHistory& history = disk.histories[id];
  if (!history.ticket || disk.results.contains(id)) return std::nullopt;
  const std::string& origin = history.ticket->record.origin;
  const auto* taken = history.receipt_by(origin);
  if (taken == nullptr) return std::nullopt;
  const Hash& manifest = taken->record.manifest;
  const bool is_wanted = origin == name ? !history.was_of_no_use(manifest)
                                        : should_keep_copy(history, name, *network_.listed());
  return is_wanted ? std::optional(manifest) : std::nullopt;
}

void Server::admit_loss_if_due(const TicketId& id) {
  const TicketHistory& history = disk.histories[id];
  const auto* own = history.receipt_by(name);
  if (own == nullptr || !history.ticket || history.judged_manifest() || disk.results.contains(id))
    return;
  if (const auto* standing = history.standing_receipt(name, own->record.manifest)) {
    append(signer(history.ticket->record.origin).admit_loss(standing->record).envelope());
    ++world.tally["losses signed"];
  }
}

void Server::fetch(const TicketId& id, const Hash& manifest) {
  const auto& receipts = disk.histories[id].receipts;
  Server& holder =
      *network_.servers.at(receipts[world.between<std::size_t>(0, receipts.size() - 1)]->server);
  const Parcel parcel = network_.results.at(manifest).parcel;
  const auto serve = [&holder, parcel](const Respond& respond) {
    const auto& files = parcel.manifest->files;
    holder.disk.blobs.has_all(files) ? respond(holder.disk.blobs.read(files))
                                     : respond(RetryAfter{.reason = "it has no such file"});
  };
  world.call(*this, holder, serve, [this, id, parcel](const Answer& answer) {
    const auto* stream = std::get_if<std::string>(&answer);
    if (stream == nullptr || lacking_result(id) != parcel.manifest.hash()) return;
    for (std::size_t offset = 0; const FileRef& file : parcel.manifest->files)
      disk.blobs.files[file.sha256] =
          stream->substr(std::exchange(offset, offset + file.size), file.size);
    const bool is_origin = parcel.ticket->origin == name;
    const auto receipt =
        signer(parcel.ticket->origin).accept_copy(parcel.manifest.hash(), disk.histories[id]);
    append(receipt.envelope());
    add_result(parcel, receipt).settled = !is_origin;
    ++world.tally[is_origin ? "results fetched back" : "second copies"];
  });
}

void Server::review() {
  if (!disk.unread_peers.empty()) return;
  std::erase_if(disk.to_review, [&](const TicketId& id) {
    admit_loss_if_due(id);
    const auto manifest = lacking_result(id);
    if (!manifest) return true;
    // As the other collector may be about to fetch it.
    if (turn_to_copy(id, name, network_.collectors) == 0 || world.chance(0.2)) fetch(id, *manifest);
    return false;
  });
}

}  // namespace foldpost::sim
