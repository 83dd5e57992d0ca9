#include "work_server/api/routes.hpp"
#include "work_server/issuing/open_tickets.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kLeastDigitsToRelease = 8;
constexpr std::size_t kReleasedInStep = 200;

std::vector<TicketId> tickets_of_key(Transaction& tx, open_tickets::Holder holder,
                                     const std::string& given) {
  const std::string digits = lower_case(trimmed(given));
  if (digits.size() < kLeastDigitsToRelease || digits.size() > 2 * PublicKey::kSize ||
      digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw BadInput("'{}' is not a key: give {} or more of its digits", printable(given, 80),
                   kLeastDigitsToRelease);
  }
  const auto found = open_tickets::of_keys(tx, holder, digits);
  if (found.size() > 1) throw BadInput("several keys start with {}: give more digits", digits);
  if (found.empty()) throw BadInput("no key that starts with {} holds a ticket here", digits);
  return found.begin()->second;
}

}  // namespace

std::vector<TicketId> ReleaseRoute::tickets_meant(Transaction& tx,
                                                  const ReleaseRequest& asked) const {
  const std::array given{asked.ticket.has_value(), asked.host.has_value(), asked.donor.has_value(),
                         asked.silent.value_or(false)};
  if (std::ranges::count(given, true) != 1)
    throw BadInput("give just one of --ticket, --host, --donor and --silent");
  if (asked.host) return tickets_of_key(tx, open_tickets::Holder::host, *asked.host);
  if (asked.donor) return tickets_of_key(tx, open_tickets::Holder::donor, *asked.donor);
  if (!asked.ticket) return newcomers.silent();
  if (!journal_table::ticket(tx, *asked.ticket))
    throw HttpError(Status::not_found, "this server knows no ticket {}", *asked.ticket);
  return {*asked.ticket};
}

Task<Response> ReleaseRoute::post_release(Request& request) const {
  const StaffMember member = staff.require_unlimited(request);
  const auto asked = decode<ReleaseRequest>(co_await request.read_body(kMaxMessageBytes));
  const auto tickets =
      co_await database.read([&](Transaction& tx) { return tickets_meant(tx, asked); });
  ReleaseReply reply;
  for (const auto some : tickets | std::views::chunk(kReleasedInStep)) {
    reply.units += co_await database.transact([&](Transaction& tx) {
      std::int64_t units = 0;
      for (const TicketId& id : some) {
        const TicketHistory history = journal_table::history(tx, id);
        // One whose result has come is about to move its trajectory on.
        if (!history.ticket || !history.receipts.empty() ||
            !trajectories::release(tx, history.ticket->record))
          continue;
        ++units;
        scheduler.shortlists().forget(history.ticket->record.unit.project);
        tx.after_commit([this, id] { newcomers.note_released(id); });
      }
      scheduler.count_ready(tx, member.now);
      member.record(tx, fmt::format("released {}: {}", count_of(units, "unit"), encode(asked)));
      return units;
    });
  }
  co_return json_response(reply);
}

void ReleaseRoute::add_to(Router& router) const {
  router.add("POST", route::kReleases, &ReleaseRoute::post_release, *this);
}

}  // namespace foldpost
