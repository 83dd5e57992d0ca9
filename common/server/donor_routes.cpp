#include "common/server/donor_routes.hpp"

#include <spdlog/spdlog.h>
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/own_record.hpp"

namespace foldpost {
namespace {

using net::HttpError;
using net::json_response;
using net::Request;
using net::Response;
using net::Status;

DonorReply read_donor(Transaction& tx, const PublicKey& donor) {
  return {.donor = donor,
          .flags = registers::flags(tx, donor),
          .teams = registers::teams_led_by(tx, donor)};
}

Task<Response> get_donor(Node& node, Request& request) {
  const PublicKey donor = parse_donor_key(request.captures[0]);
  if (request.caller() != donor) node.require_staff(request);
  co_return json_response(
      co_await node.database.read([&](Transaction& tx) { return read_donor(tx, donor); }));
}

void take_change(Transaction& tx, Node& node, const Request& request, const Envelope& record,
                 const FlagChange& change) {
  if (Journal::contains(tx, record.hash())) return;
  if (change.flag.version != (registers::flags(tx, change.donor).*change.which).version + 1) {
    throw HttpError(Status::conflict, "this has just been changed by someone else: try again");
  }
  if (change.needs_staff() && !has_returned_a_unit(tx, change.donor) &&
      registers::teams_led_by(tx, change.donor).empty()) {
    throw HttpError(Status::not_found,
                    fmt::format("no donor with the key {} has returned a unit or leads a team: "
                                "'foldpost donor find' gives keys",
                                change.donor));
  }
  node.gate.count_free_record(request);
  node.journal.append(tx, record);
  if (change.needs_staff()) {
    node.require_staff(request).record(tx, "recorded " + record.payload);
  } else {
    tx.after_commit([record] { spdlog::info("recorded {}", printable(record.payload, 1000)); });
  }
}

Task<Response> post_flag(Node& node, Request& request) {
  const auto body = co_await read_own_record(node, request);
  const auto read = FlagChange::of(body.message);
  if (!read) throw BadInput("expected a hide or a cancel record");
  const FlagChange& change = *read;
  if (change.needs_staff()) node.require_staff(request);
  if (change.flag.reason) check_label("the reason", *change.flag.reason, kMaxReasonBytes);
  co_return json_response(co_await node.database.transact([&](Transaction& tx) {
    take_change(tx, node, request, body.message, change);
    return read_donor(tx, change.donor);
  }));
}

Task<Response> post_query(Node& node, Request& request) {
  node.require_staff(request);
  const auto query = decode<DonorQuery>(co_await request.read_body(kMaxMessageBytes));
  if (query.name) check_label("the name", *query.name);
  co_return json_response(
      co_await node.database.read([&](Transaction& tx) { return find_donors(tx, query); }));
}

}  // namespace

void add_donor_routes(net::Router& router, Node& node) {
  router.add("GET", route::kDonor, std::bind_front(get_donor, std::ref(node)));
  router.add("POST", route::kFlags, std::bind_front(post_flag, std::ref(node)));
  router.add("POST", route::kDonors, std::bind_front(post_query, std::ref(node)));
}

}  // namespace foldpost
