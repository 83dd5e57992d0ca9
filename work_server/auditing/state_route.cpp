#include "work_server/auditing/state_route.hpp"

#include "common/science/sanity.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/store/receive_file.hpp"
#include "work_server/auditing/audit_tables.hpp"

namespace foldpost {

Task<Response> StretchStateRoute::put_state(Request& request) const {
  const PublicKey host = request.caller();
  const TicketId id = TicketId::parse(request.captures[0]);
  request.about = fmt::format("ticket {}: ", id);
  const auto [ticket, stretch] = co_await database.query([&](Transaction& tx) {
    const auto record = journal_table::ticket(tx, id);
    const auto audit = audit_tables::find(tx, id);
    if (!record || record->peek<Ticket>().host != host || !audit ||
        audit->plan.start != audit_rules::StartState::wanted)
      throw HttpError(Status::not_found, "no state is wanted of this host for that ticket");
    return std::pair(record->peek<Ticket>(), audit->plan.stretches.back());
  });
  const FileRef state{.name = file_name::kState,
                      .sha256 = stretch.start.value_or(FileRef()).sha256,
                      .size = request.body_size};
  require_between("the state's size", state.size, 1, ticket.limits.max_state_bytes);
  const auto pass =
      co_await disk_workers.run([&] { return admission.begin_upload(request, state.size); });
  if (!pass) throw HttpError(Status::unavailable, "{}", pass.error().reason);
  const BlobStore::Mark mark = blobs.mark();
  co_await receive_file(request, state.sha256, blobs, disk, disk_workers, scratch_folder);
  co_await disk_workers.run([&] {
    check_state(StateReader(blobs.open(state.sha256), ticket.limits.atoms, scratch_folder),
                stretch.first_step, ticket.limits);
  });
  co_await database.transact([&](Transaction& tx) {
    Random random = fresh_random();
    // An audit that could not be run without it has been put off for good.
    const Time latest =
        clock.now() + audit_rules::kLongestWait + audit_rules::wait_before_replay(random);
    if (!blobs.may_have_removed({state}, mark)) audit_tables::hold_start(tx, id, state, latest);
  });
  co_return Response{.body = "{}"};
}

void StretchStateRoute::add_to(Router& router) const {
  router.add("PUT", route::kStretchState, &StretchStateRoute::put_state, *this);
}

}  // namespace foldpost
