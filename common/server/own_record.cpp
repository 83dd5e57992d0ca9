#include "common/server/own_record.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxPayloadBytes = 4 * kKiB;

}  // namespace

Task<Gate::Admitted<Envelope>> read_own_record(Node& node, net::Request& request) {
  node.gate.pace(request);
  auto body = co_await node.gate.read<Envelope>(request);
  const Envelope& record = body.message;
  require_between("the record's size", std::ssize(record.payload), 0, kMaxPayloadBytes);
  // So a record that others have seen is of no use to them.
  if (record.signer != request.caller() || !record.signature_holds()) {
    throw net::HttpError(net::Status::forbidden, "the record is not signed with the caller's key");
  }
  if (ticket_of(record)) throw BadInput("this record must not name a ticket");
  if (node.directory.current()->find_active(node.folder.key.public_key()) == nullptr) {
    throw net::HttpError(net::Status::unavailable, "this server's key is retired");
  }
  // Its version would otherwise be counted from a past that may be incomplete.
  if (!node.knows_its_past()) {
    throw net::HttpError(
        net::Status::unavailable,
        fmt::format("{} is still hearing from its peers: try again soon", node.name()), 1s);
  }
  co_return body;
}

}  // namespace foldpost
