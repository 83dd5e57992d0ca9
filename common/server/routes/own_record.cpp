#include "common/records/ledger.hpp"
#include "common/server/routes/routes.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxPayloadBytes = 4 * kKiB;

}  // namespace

Task<Admission::Admitted<Envelope>> read_own_record(Request& request, Admission& admission,
                                                    const Identity& self, Peers& peers) {
  admission.pace(request);
  auto body = co_await admission.read<Envelope>(request);
  const Envelope& record = body.message;
  require_between("the record's size", std::ssize(record.payload), 0, kMaxPayloadBytes);
  // So a record that others have seen is of no use to them.
  if (record.signer != request.caller() || !record.signature_holds()) {
    throw HttpError(Status::forbidden, "the record is not signed with the caller's key");
  }
  if (ticket_of(record)) throw BadInput("this record must not name a ticket");
  if (self.is_retired()) {
    throw HttpError(Status::unavailable, "this server's key is retired");
  }
  // Its version would otherwise be counted from a past that may be incomplete.
  if (!peers.agree_that_we_lack_nothing()) {
    throw HttpError(Status::unavailable, 1s, "{} is still hearing from its peers: try again soon",
                    self.name);
  }
  co_return body;
}

}  // namespace foldpost
