#include "work_server/scheduling/issuer.hpp"

#include <spdlog/spdlog.h>

#include "common/crypto/random.hpp"
#include "common/protocol/donor.hpp"
#include "common/server/drain.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/drains.hpp"
#include "work_server/scheduling/failing_devices.hpp"
#include "work_server/scheduling/open_tickets.hpp"

namespace foldpost {
namespace {

constexpr Duration kSweepEvery = 1s;
constexpr std::int64_t kSweepsEachSave = 10;
/// Just after a start, a request is held this long for the peers to be heard.
constexpr Duration kLongestHold = 2s;

/// They are stored, and shown to staff.
void check_traits(const DeviceTraits& traits) {
  constexpr std::size_t kMaxPrecisions = 8;
  if (traits.platform) check_identifier("the platform", *traits.platform);
  require_between("memory_bytes", traits.memory_bytes.value_or(0), 0, kGiB * kMiB);
  if (!traits.precisions) return;
  require_between("the number of precisions", traits.precisions->size(), 1, kMaxPrecisions);
  for (const std::string& precision : *traits.precisions)
    check_identifier("a precision", precision);
}

HostRequest check_request(const PublicKey& host, WorkRequest request) {
  const auto grant = Signed<HostGrant>::verify(request.grant);
  if (grant->host != host) throw BadInput("the donor's grant is for another host");
  check_label("the name", request.name);
  check_label("the device", request.device);
  if (request.cause) check_label("the cause", *request.cause);
  if (request.traits) check_traits(*request.traits);
  if (request.cached) {
    require_between("the number of cached files", request.cached->size(), 0,
                    WorkRequest::kMaxCached);
  }
  require_between("the team", request.team, 0, kMaxTeam);
  return {.host = host, .donor = grant.signer(), .details = std::move(request)};
}

WorkReply reply_with(const Envelope& ticket, const ProjectSettings& project) {
  WorkReply reply{.ticket = ticket};
  if (project.description || project.cause) {
    reply.purpose = {.description = project.description, .cause = project.cause};
  }
  return reply;
}

}  // namespace

Issuer::Issuer(Node& node, SharedScheduler& scheduler) : node_(node), scheduler_(scheduler) {
  node_.database.transact_here([&](Transaction& tx) { scheduler_.load(tx, node_.clock.now()); });
  node_.journal.observe(std::bind_front(&Issuer::on_record, this));
  sweeper_ = std::jthread(std::bind_front(&Issuer::keep_sweeping, this));
}

Task<WorkReply> Issuer::issue(PublicKey host, WorkRequest request) {
  const HostRequest checked = check_request(host, std::move(request));
  for (const Instant until = node_.clock.steady() + kLongestHold; node_.clock.steady() < until;) {
    const auto seen = node_.peers.heard().mark();
    if (node_.knows_its_past()) break;
    co_await net::wait_for(node_.peers.heard(), seen, until - node_.clock.steady());
  }
  co_return co_await node_.database.transact([&](Transaction& tx) -> WorkReply {
    if (auto reason = why_not_issuing()) return {.retry = RetryAfter{.reason = *std::move(reason)}};
    const Time now = node_.clock.now();
    const Applicant applicant = read_applicant(tx, checked, now);
    const auto& earlier = applicant.earlier_ticket;
    if (const auto ticket = earlier ? Journal::ticket(tx, *earlier) : std::nullopt) {
      return reply_with(*ticket, projects::find_settings(tx, ticket->peek<Ticket>().unit.project)
                                     .value_or(ProjectSettings()));
    }
    const std::int64_t most = node_.folder.settings.max_tickets_per_host;
    if (!scheduler_.with([&](const Scheduler& locked) {
          return locked.fleet.has_room_for(host, checked.details.device, most);
        })) {
      return {.retry = RetryAfter{.reason = fmt::format("this host has {} other devices", most)}};
    }
    if (auto refusal = why_not_to(tx, checked, applicant, now)) {
      scheduler_.with([&](Scheduler& locked) { locked.fleet.greet(host, checked.details, now); });
      return {.retry = std::move(refusal)};
    }
    return issue_next(tx, checked, applicant.standing, now);
  });
}

WorkReply Issuer::issue_next(Transaction& tx, const HostRequest& request, const Standing& standing,
                             Time now) {
  // A second claim on a project cannot fail, as its list is then from this transaction.
  for (;;) {
    const auto chosen =
        choose_unit(tx, scheduler_, request.host, request.details, heard_from_collectors(), now);
    if (!chosen) {
      return {.retry = RetryAfter{.reason = chosen.error().reason},
              .has_unbudgeted = chosen.error().has_unbudgeted ? std::optional(true) : std::nullopt};
    }
    if (auto reply = issue_unit(tx, *chosen, request, standing, now)) return *std::move(reply);
    scheduler_.shortlists().forget(chosen->unit.project);
  }
}

std::optional<RetryAfter> Issuer::why_not_to(Transaction& tx, const HostRequest& request,
                                             const Applicant& applicant, Time now) const {
  const std::string& device = request.details.device;
  if (applicant.may_be_drained) {
    if (auto drained = drains::why_drained(tx, request.host, device, now)) return drained;
  }
  return drains::why_hoarding(applicant.held, device, node_.folder.settings.max_tickets_per_host)
      .transform([](std::string reason) { return RetryAfter{.reason = std::move(reason)}; });
}

std::optional<std::string> Issuer::why_not_issuing() const {
  if (node_.directory.current()->find_active(node_.folder.key.public_key()) == nullptr) {
    return "its key is retired";
  }
  if (node_.drained_at.get()) return kDrainedReason;
  if (!node_.knows_its_past()) return "it is catching up with the other servers";
  return node_.gate.disk_trouble();
}

std::optional<WorkReply> Issuer::issue_unit(Transaction& tx, const ChosenUnit& chosen,
                                            const HostRequest& request, const Standing& standing,
                                            Time now) {
  const ProjectSettings& settings = chosen.settings;
  auto ticket = Signed<Ticket>::sign({.id = random_id<TicketId>(),
                                      .request = request.details.id,
                                      .origin = node_.name(),
                                      .unit = chosen.unit,
                                      .host = request.host,
                                      .device = request.details.device,
                                      .donor = request.donor,
                                      .name = request.details.name,
                                      .team = request.details.team,
                                      .issued_at = now,
                                      .timeout = settings.timeout,
                                      .deadline = settings.deadline,
                                      .inputs = chosen.inputs,
                                      .limits = chosen.limits,
                                      .credit = {.base = settings.credit,
                                                 .full_steps = settings.steps,
                                                 .bonus_k = settings.bonus_k,
                                                 .bonus_cap = settings.bonus_cap,
                                                 .good_standing = standing.earns_bonus()}},
                                     node_.folder.key);
  if (!trajectories::claim(tx, *ticket)) return std::nullopt;
  node_.journal.append(tx, ticket.envelope());
  // Before the commit, so that the next request sees it. If that fails, it passes for a host that
  // vanished.
  scheduler_.with([&](Scheduler& locked) { locked.fleet.issue(*ticket); });
  tx.after_commit([ticket] {
    spdlog::info("ticket {}: issued {} to {}", ticket->id, ticket->unit.describe(), ticket->name);
  });
  return reply_with(ticket.envelope(), settings);
}

void Issuer::on_record(Transaction& tx, const Envelope& record,
                       const TicketHistory& history) const {
  if (!history.ticket || history.ticket->record.origin != node_.name()) return;
  const Ticket& ticket = history.ticket->record;
  if (record.holds<Ticket>()) {
    open_tickets::add(tx, ticket);
    trajectories::reserve(tx, ticket, ticket.issued_at + ticket.timeout);
  } else {
    open_tickets::remove(tx, ticket.id);
    if (record.holds<Verdict>()) failing_devices::note_verdict(tx, ticket, record.peek<Verdict>());
    if (is_spent(history)) {
      trajectories::release(tx, ticket);
    } else if (record.holds<Receipt>() &&
               (history.receipts.size() == 1 || record.peek<Receipt>().server == node_.name())) {
      trajectories::extend_reservation(tx, ticket, node_.clock.now());
    }
  }
  scheduler_.take_record(tx, history, node_.clock.now());
}

bool Issuer::heard_from_collectors() const {
  const auto directory = node_.directory.current();
  const ServerEntry* self = directory->find(node_.name());
  return self != nullptr && std::ranges::all_of(self->collectors, [&](const std::string& name) {
           const ServerEntry* collector = directory->find(name);
           return collector == nullptr || collector->retired() ||
                  node_.peers.is_accounted_for(name);
         });
}

void Issuer::keep_sweeping(const std::stop_token& stop) {
  for (std::int64_t count = 1; !stop.stop_requested(); ++count) {
    sweep(count % kSweepsEachSave == 0);
    os::pause_for(kSweepEvery, stop);
  }
  sweep(true);
}

void Issuer::sweep(bool saves) {
  scheduler_.with([&](Scheduler& locked) { locked.tick(node_.clock.now()); });
  try {
    std::vector<std::tuple<TicketId, ProjectId>> overdue;
    node_.database.transact_here([&](Transaction& tx) {
      const Time now = node_.clock.now();
      if (heard_from_collectors()) {
        open_tickets::expire(tx, now);
        overdue = trajectories::release_overdue(tx, now);
        for (const auto& [id, project] : overdue) scheduler_.shortlists().forget(project);
      }
      scheduler_.undo_failed_changes(tx, now);
      scheduler_.count_ready(tx, now);
      if (saves) scheduler_.save(tx, now);
    });
    for (const auto& [id, project] : overdue) {
      spdlog::info("ticket {}: timed out; its unit will be issued again", id);
    }
  } catch (const std::exception& failure) {
    spdlog::error("cannot look for overdue units: {}", failure.what());
  }
}

}  // namespace foldpost
