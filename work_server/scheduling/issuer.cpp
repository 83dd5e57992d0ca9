#include "work_server/scheduling/issuer.hpp"

#include <spdlog/spdlog.h>

#include "common/crypto/random.hpp"
#include "common/protocol/donor.hpp"
#include "common/protocol/matching.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/failing_devices.hpp"
#include "work_server/scheduling/open_tickets.hpp"

namespace foldpost {
namespace {

constexpr Duration kSweepEvery = 1s;
/// Just after a start, a request is held this long for the peers to be heard.
constexpr Duration kLongestHold = 2s;

HostRequest check_request(const PublicKey& host, WorkRequest request) {
  const auto grant = Signed<HostGrant>::verify(request.grant);
  if (grant->host != host) throw BadInput("the donor's grant is for another host");
  check_label("the name", request.name);
  check_label("the device", request.device);
  if (request.cause) check_label("the cause", *request.cause);
  require_between("the team", request.team, 0, kMaxTeam);
  return {.host = host, .donor = grant.signer(), .details = std::move(request)};
}

Unit unit_at(const trajectories::Head& head, const ProjectId& project,
             const ProjectSettings& settings, const RunFacts& run) {
  return {.project = project,
          .project_name = settings.name,
          .run = head.run,
          .clone = head.clone,
          .gen = head.gen,
          .first_step = head.step,
          .steps = std::min(settings.steps, head.last_step - head.step),
          .frame_steps = settings.frame_steps,
          .checkpoint_steps = settings.checkpoint_steps,
          .precision = settings.precision,
          .draw_velocities_at = head.gen == 0 ? std::optional(run.temperature) : std::nullopt,
          .divisible = settings.divisible};
}

std::vector<FileRef> inputs_at(const trajectories::Head& head, std::vector<FileRef> inputs) {
  for (FileRef& input : inputs) {
    if (input.name == file_name::kState) {
      input = {.name = input.name, .sha256 = head.state, .size = head.state_size};
    }
  }
  return inputs;
}

WorkReply reply_with(const Envelope& ticket, const ProjectSettings& project) {
  WorkReply reply{.ticket = ticket};
  if (project.description || project.cause) {
    reply.purpose = {.description = project.description, .cause = project.cause};
  }
  return reply;
}

/// Takes the projects that the host prefers out of `ready`.
std::vector<ProjectId> take_preferred(Transaction& tx, std::vector<ProjectId>& ready,
                                      const WorkRequest& request) {
  std::vector<ProjectId> preferred;
  if (!request.cause) return preferred;
  std::erase_if(ready, [&](const ProjectId& id) {
    if (!is_preferred(projects::settings(tx, id), request)) return false;
    preferred.push_back(id);
    return true;
  });
  return preferred;
}

bool in_good_standing(Transaction& tx, const PublicKey& donor) {
  Standing standing = ledger_standing(tx, donor);
  standing.bad_tickets += open_tickets::count_expired(tx, donor);
  return standing.earns_bonus();
}

}  // namespace

Issuer::Issuer(Node& node, std::unique_ptr<Scheduler> scheduler)
    : node_(node),
      scheduler_(std::move(scheduler)),
      sweeper_(std::bind_front(&Issuer::sweep, this)) {
  node_.journal.observe(std::bind_front(&Issuer::on_record, this));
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
    const auto earlier = open_tickets::find(tx, host, checked.details.id, now);
    if (const auto ticket = earlier ? Journal::ticket(tx, *earlier) : std::nullopt) {
      return reply_with(*ticket, projects::find_settings(tx, ticket->peek<Ticket>().unit.project)
                                     .value_or(ProjectSettings()));
    }
    if (auto rest = failing_devices::why_resting(tx, host, checked.details.device, now)) {
      return {.retry = std::move(rest)};
    }
    return issue_best(tx, checked, now);
  });
}

std::optional<std::string> Issuer::why_not_issuing() const {
  if (node_.directory.current()->find_active(node_.folder.key.public_key()) == nullptr) {
    return "its key is retired";
  }
  if (!node_.knows_its_past()) return "it is catching up with the other servers";
  return node_.gate.disk_trouble();
}

WorkReply Issuer::issue_best(Transaction& tx, const HostRequest& request, Time now) {
  WorkReply reply{.retry = RetryAfter{.reason = "it has no unit to issue just now"}};
  const bool reissue = heard_from_collectors();
  auto others = trajectories::projects_with_ready(tx, reissue);
  auto preferred = take_preferred(tx, others, request.details);
  for (auto* candidates : {&preferred, &others}) {
    while (const auto project = scheduler_->choose(*candidates, request, now)) {
      reply = issue_from(tx, *project, reissue, request, now);
      if (reply.ticket) return reply;
      std::erase(*candidates, *project);
    }
  }
  return reply;
}

WorkReply Issuer::issue_from(Transaction& tx, const ProjectId& project, bool reissue,
                             const HostRequest& request, Time now) {
  const auto head = trajectories::next_ready(tx, project, reissue);
  const auto run = head ? projects::run(tx, project, head->run) : std::nullopt;
  if (!head || !run) throw Error("the scheduler chose a project that has nothing ready");
  const ProjectSettings settings = projects::settings(tx, project);
  const auto inputs = inputs_at(*head, run->inputs);
  const ResultLimits limits = result_limits(settings, run->facts);
  if (auto reason = why_too_large(unit_needs(total_size(inputs), limits), request.details)) {
    return {.retry = RetryAfter{.reason = *std::move(reason)}};
  }
  auto ticket =
      Signed<Ticket>::sign({.id = random_id<TicketId>(),
                            .request = request.details.id,
                            .origin = node_.name(),
                            .unit = unit_at(*head, project, settings, run->facts),
                            .host = request.host,
                            .device = request.details.device,
                            .donor = request.donor,
                            .name = request.details.name,
                            .team = request.details.team,
                            .issued_at = now,
                            .timeout = settings.timeout,
                            .deadline = settings.deadline,
                            .inputs = inputs,
                            .limits = limits,
                            .credit = {.base = settings.credit,
                                       .full_steps = settings.steps,
                                       .bonus_k = settings.bonus_k,
                                       .bonus_cap = settings.bonus_cap,
                                       .good_standing = in_good_standing(tx, request.donor)}},
                           node_.folder.key);
  node_.journal.append(tx, ticket.envelope());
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
    return;
  }
  open_tickets::remove(tx, ticket.id);
  if (record.holds<Verdict>()) failing_devices::note_verdict(tx, ticket, record.peek<Verdict>());
  if (is_spent(history)) {
    trajectories::release(tx, ticket);
  } else if (record.holds<Receipt>() &&
             (history.receipts.size() == 1 || record.peek<Receipt>().server == node_.name())) {
    trajectories::extend_reservation(tx, ticket, node_.clock.now());
  }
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

void Issuer::sweep(const std::stop_token& stop) {
  for (; !stop.stop_requested(); os::pause_for(kSweepEvery, stop)) {
    if (!heard_from_collectors()) continue;
    try {
      const auto overdue = node_.database.transact_here([&](Transaction& tx) {
        const Time now = node_.clock.now();
        open_tickets::expire(tx, now);
        return trajectories::release_overdue(tx, now);
      });
      for (const TicketId& id : overdue) {
        spdlog::info("ticket {}: timed out; its unit will be issued again", id);
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot look for overdue units: {}", failure.what());
    }
  }
}

}  // namespace foldpost
