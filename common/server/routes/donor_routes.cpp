#include <spdlog/spdlog.h>

#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/routes/routes.hpp"

namespace foldpost {
namespace {

DonorReply read_donor(Transaction& tx, const PublicKey& donor) {
  return {.donor = donor,
          .flags = registers::flags(tx, donor),
          .teams = registers::teams_led_by(tx, donor)};
}

}  // namespace

Task<Response> DonorRoutes::get_donor(Request& request) const {
  const PublicKey donor = parse_donor_key(request.captures[0]);
  if (request.caller() != donor) staff.require_unlimited(request);
  co_return json_response(
      co_await database.read([&](Transaction& tx) { return read_donor(tx, donor); }));
}

void DonorRoutes::take_change(Transaction& tx, const Request& request, const Envelope& record,
                              const FlagChange& change) const {
  if (journal_table::contains(tx, record.hash())) return;
  if (change.which != nullptr &&
      change.flag.version != (registers::flags(tx, change.donor).*change.which).version + 1) {
    throw HttpError(Status::conflict, "this has just been changed by someone else: try again");
  }
  if (change.needs_staff && !has_returned_a_unit(tx, change.donor) &&
      !donor_names::has_any_of(tx, change.donor) &&
      registers::teams_led_by(tx, change.donor).empty()) {
    throw HttpError(Status::not_found,
                    "no donor with the key {} has returned a unit or leads a team: "
                    "'foldpost donor find' gives keys",
                    change.donor);
  }
  admission.count_free_record(request);
  journal.append(tx, record);
  if (change.needs_staff) {
    staff.require_unlimited(request).record(tx, "recorded " + record.payload);
  } else {
    tx.after_commit([record] { spdlog::info("recorded {}", printable(record.payload, 1000)); });
  }
}

Task<Response> DonorRoutes::post_flag(Request& request) const {
  const auto body = co_await read_own_record(request, admission, self, peers);
  const auto read = FlagChange::of(body.message);
  if (!read) throw BadInput("expected a hide, a cancel or an erase record");
  const FlagChange& change = *read;
  if (change.needs_staff) staff.require_unlimited(request);
  if (change.flag.reason) check_label("the reason", *change.flag.reason, kMaxReasonBytes);
  co_return json_response(co_await database.transact([&](Transaction& tx) {
    take_change(tx, request, body.message, change);
    return read_donor(tx, change.donor);
  }));
}

Task<Response> DonorRoutes::post_query(Request& request) const {
  staff.require_unlimited(request);
  const auto query = decode<DonorQuery>(co_await request.read_body(kMaxMessageBytes));
  if (query.name) check_label("the name", *query.name);
  co_return json_response(
      co_await database.read([&](Transaction& tx) { return find_donors(tx, query); }));
}

void DonorRoutes::add_to(Router& router) const {
  router.add("GET", route::kDonor, &DonorRoutes::get_donor, *this);
  router.add("POST", route::kFlags, &DonorRoutes::post_flag, *this);
  router.add("POST", route::kDonors, &DonorRoutes::post_query, *this);
}

}  // namespace foldpost
