#include "common/server/routes/own_record.hpp"

#include "common/records/ledger.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxPayloadBytes = 4 * kKiB;

}  // namespace

Task<Admission::Admitted<Envelope>> read_own_record(net::Request& request, Admission& admission,
                                                    const Identity& self, Peers& peers) {
  admission.pace(request);
  auto body = co_await admission.read<Envelope>(request);
  const Envelope& record = body.message;
  require_between("the record's size", std::ssize(record.payload), 0, kMaxPayloadBytes);
  // So a record that others have seen is of no use to them.
  if (record.signer != request.caller() || !record.signature_holds()) {
    throw net::HttpError(net::Status::forbidden, "the record is not signed with the caller's key");
  }
  if (ticket_of(record)) throw BadInput("this record must not name a ticket");
  if (self.is_retired()) {
    throw net::HttpError(net::Status::unavailable, "this server's key is retired");
  }
  // Its version would otherwise be counted from a past that may be incomplete.
  if (!peers.agree_that_we_lack_nothing()) {
    throw net::HttpError(
        net::Status::unavailable,
        fmt::format("{} is still hearing from its peers: try again soon", self.name), 1s);
  }
  co_return body;
}

}  // namespace foldpost
