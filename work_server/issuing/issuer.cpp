#include "work_server/issuing/issuer.hpp"

#include <spdlog/spdlog.h>

#include "common/budgets/fair_credit.hpp"
#include "common/crypto/random.hpp"
#include "common/records/donor.hpp"
#include "common/records/donor_flags.hpp"
#include "common/server/journal/donor_names.hpp"
#include "work_server/auditing/audit_tables.hpp"
#include "work_server/issuing/drains.hpp"
#include "work_server/issuing/failing_devices.hpp"
#include "work_server/issuing/open_tickets.hpp"
#include "work_server/projects/projects.hpp"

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
  if (traits.version) check_identifier("the version", *traits.version);
  if (traits.model) check_label("the model", *traits.model);
  if (traits.nickname) check_label("the nickname", *traits.nickname);
  require_between("memory_bytes", traits.memory_bytes.value_or(0), 0, kGiB * kMiB);
  if (!traits.precisions) return;
  require_between("the number of precisions", traits.precisions->size(), 1, kMaxPrecisions);
  for (const std::string& precision : *traits.precisions)
    check_identifier("a precision", precision);
}

/// Throws BadInput for a request that no ticket may carry.
HostRequest check_request(const PublicKey& host, const std::string& address, WorkRequest request,
                          const SignatureCache& signatures) {
  const auto grant = Signed<HostGrant>::verify(request.grant, signatures);
  if (grant->host != host) throw BadInput("the donor's grant is for another host");
  check_label("the name", request.name);
  check_label("the device", request.device);
  if (request.cause) check_label("the cause", *request.cause);
  if (!request.traits || !request.records_globals.value_or(false)) {
    throw BadInput(
        "this client is too old to be given units: install the current release, which keeps its "
        "results and its points");
  }
  check_traits(*request.traits);
  if (request.cached) {
    require_between("the number of cached files", request.cached->size(), 0,
                    WorkRequest::kMaxCached);
  }
  require_between("the team", request.team, 0, kMaxTeam);
  return {.host = host, .donor = grant.signer(), .address = address, .details = std::move(request)};
}

WorkReply reply_with(const Envelope& ticket, const ProjectSettings& project,
                     std::optional<FileRef> topology) {
  return {.ticket = ticket,
          .purpose = ProjectPurpose(project.description, project.cause, std::move(topology))};
}

std::optional<std::string> advice_after(std::int64_t errors) {
  if (errors == 0) return std::nullopt;
  return fmt::format(
      "other devices could not reproduce {} of this device's, so the points were withdrawn. It may "
      "be overclocked, too hot or faulty: try it at its stock clocks",
      count_of(errors, "recent result"));
}

CreditTerms terms_for(const ChosenUnit& chosen, const Requester& requester) {
  CreditTerms terms =
      credit_terms(chosen.settings, chosen.limits.costed_atoms(), chosen.cost, chosen.processor,
                   requester.standing.earns_bonus() && !requester.is_on_probation);
  if (requester.is_on_probation) terms.on_probation = true;
  return terms;
}

std::optional<RetryAfter> why_too_old(const WorkRequest& request, const Directory& directory) {
  const ClientReleases clients = directory.clients.value_or(ClientReleases());
  if (!clients.refuses(
          request.traits.value_or(DeviceTraits()).version.value_or(kLastUnnamedVersion)))
    return std::nullopt;
  return RetryAfter{.reason =
                        fmt::format("it needs a client of version {} or later: get one {}",
                                    clients.oldest.value_or(""), directory.where_to_update())};
}

}  // namespace

Issuer::Issuer(const Parts& parts)
    : parts_(parts),
      decision_seconds_(prometheus::BuildHistogram()
                            .Name("foldpost_decision_seconds")
                            .Help("How long it takes to choose a host's unit")
                            .Register(parts.metrics)
                            .Add({}, std::vector{1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3,
                                                 5e-3, 1e-2, 1e-1})),
      sweeper_(std::bind_front(&Issuer::keep_sweeping, this)) {}

void Issuer::add_routes(Router& router) {
  router.add("POST", route::kTickets, &Issuer::post_ticket, this);
}

Task<Response> Issuer::post_ticket(Request& request) {
  parts_.admission.pace(request);
  const auto asked = co_await parts_.admission.read<WorkRequest>(request);
  const HostRequest checked =
      check_request(request.caller(), request.address, asked.message, parts_.signatures);
  co_await wait_for_peers();
  std::int64_t position = 0;
  const WorkReply reply = co_await parts_.database.transact(
      [&](Transaction& tx) {
        WorkReply decided = issue(tx, checked);
        if (decided.ticket) position = parts_.journal.end(tx);
        return decided;
      },
      WritePlace::repeatable);
  if (!reply.ticket) co_return json_response(reply);
  parts_.signatures.add(checked.details.grant);
  co_await parts_.barrier.wait_for_collector(position);
  co_return json_response(reply);
}

Task<> Issuer::wait_for_peers() const {
  for (const Instant until = parts_.clock.steady() + kLongestHold; parts_.clock.steady() < until;) {
    const auto seen = parts_.peers.heard().mark();
    if (parts_.peers.agree_that_we_lack_nothing()) break;
    co_await net::wait_for(parts_.peers.heard(), seen, until - parts_.clock.steady());
  }
}

TicketId Issuer::new_ticket_id(Transaction& tx, Time now) const {
  // A week is sealed already only if the clock has been set back.
  constexpr int kMostTries = 2000;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const TicketId id = with_week(random_id<TicketId>(), week_of(now));
    if (!parts_.journal.is_sealed(tx, {.id = id, .origin = parts_.self.name, .issued_at = now}))
      return id;
  }
  throw Error("this week's tickets have been sealed, so the clock is or was wrong: set it by NTP");
}

WorkReply Issuer::issue(Transaction& tx, HostRequest request) const {
  if (auto reason = parts_.gate.why_closed())
    return {.retry = RetryAfter{.reason = *std::move(reason)}};
  const Time now = parts_.clock.now();
  Requester requester = read_requester(tx, request, now);
  if (requester.lost_ticket) {
    open_tickets::remove(tx, *requester.lost_ticket);
    requester = read_requester(tx, request, now);
  }
  if (auto& traits = request.details.traits; traits && requester.is_erased) {
    request.details.name = kHiddenName;
    traits->model = traits->nickname = std::nullopt;
  }
  const auto& earlier = requester.earlier_ticket;
  if (auto ticket = earlier ? journal_table::ticket(tx, *earlier) : std::nullopt) {
    donor_names::attach(tx, {&*ticket, 1});
    const Unit unit = ticket->peek<Ticket>().unit;
    return reply_with(*ticket,
                      projects::find_settings(tx, unit.project).value_or(ProjectSettings()),
                      projects::run(tx, unit.project, unit.run).transform([](const RunSpec& run) {
                        return run.topology;
                      }));
  }
  const std::int64_t most = parts_.max_tickets_per_host;
  if (!parts_.scheduler.with([&](const Scheduler& locked) {
        return locked.fleet.has_room_for(request.host, request.details.device, most);
      })) {
    return {.retry = RetryAfter{.reason = fmt::format("this host has {} other devices", most)}};
  }
  if (auto refusal = why_not_to(tx, request, requester, now)) {
    parts_.scheduler.with([&](Scheduler& locked) {
      locked.fleet.greet(request.host, request.details, now);
      locked.last_asker = {.at = now, .kept_from_all = refusal->for_public};
    });
    return {.retry = std::move(refusal->for_host)};
  }
  if (!requester.is_newcomer()) parts_.newcomers.note_proven_host(now);
  WorkReply reply = issue_next(tx, request, requester, now);
  reply.advice = advice_after(requester.errors);
  return reply;
}

std::optional<ChosenUnit> Issuer::find_replay(Transaction& tx, const HostRequest& request,
                                              const Requester& requester,
                                              const std::set<ProjectId>& passed_over,
                                              Time now) const {
  const bool has_turn = parts_.turns.take(request.host, request.details.device);
  if (has_turn) {
    tx.after_failure([&turns = parts_.turns, host = request.host, device = request.details.device] {
      turns.give(host, device);
    });
  }
  const auto& traits = request.details.traits;
  if (!requester.may_find_replay || !traits || !traits->replays.value_or(false) ||
      requester.is_newcomer() || requester.is_on_probation)
    return std::nullopt;
  return choose_replay(tx, parts_.scheduler, request.host, request.details, passed_over,
                       has_turn ? now : now - audit_rules::kOverdueAfter, now);
}

WorkReply Issuer::issue_next(Transaction& tx, const HostRequest& request,
                             const Requester& requester, Time now) const {
  const auto failing = requester.may_be_drained ? failing_devices::projects_rested_from(
                                                      tx, request.host, request.details.device, now)
                                                : std::set<ProjectId>();
  if (const auto replay = find_replay(tx, request, requester, failing, now)) {
    if (auto reply = issue_unit(tx, *replay, request, requester, now)) return *std::move(reply);
  }
  auto passed_over = failing;
  if (requester.is_newcomer()) {
    passed_over.merge(
        parts_.newcomers.projects_closed_to(request.address, now, [&](const ProjectId& project) {
          const auto queue = projects::queue_of(tx, project);
          return queue.ready + queue.out;
        }));
  }
  parts_.scheduler.with([&](Scheduler& locked) {
    locked.last_asker = {.at = now};
    for (const ProjectId& project : passed_over) {
      locked.last_asker.kept_from[project] =
          failing.contains(project) ? "keeps failing it"
                                    : "is new, and new hosts hold as many of its units as they may";
    }
  });
  // A second claim on a project cannot fail, as its list is then from this transaction.
  for (;;) {
    const auto began = std::chrono::steady_clock::now();
    const auto chosen = choose_unit(tx, parts_.scheduler, request.host, request.details,
                                    passed_over, heard_from_collectors(), now);
    decision_seconds_.Observe((std::chrono::steady_clock::now() - began) /
                              std::chrono::duration<double>(1));
    if (!chosen) {
      std::string reason = chosen.error().reason;
      if (!failing.empty()) {
        reason += fmt::format(", and holds back {} that this device keeps failing",
                              count_of(std::ssize(failing), "project"));
      }
      if (passed_over.size() > failing.size())
        reason += ", and keeps some units for hosts that have returned one";
      return {.retry = RetryAfter{.reason = reason},
              .has_unbudgeted = chosen.error().has_unbudgeted ? std::optional(true) : std::nullopt};
    }
    if (auto reply = issue_unit(tx, *chosen, request, requester, now)) return *std::move(reply);
    parts_.scheduler.shortlists().forget(chosen->unit.project);
  }
}

std::optional<Issuer::Rejection> Issuer::why_not_to(Transaction& tx, const HostRequest& request,
                                                    const Requester& requester, Time now) const {
  if (const auto old = why_too_old(request.details, *parts_.self.directory.current()))
    return Rejection(*old, "has a client that is too old");
  const std::string& device = request.details.device;
  if (requester.may_be_drained) {
    if (const auto drained = drains::why_drained(tx, request.host, device, now))
      return Rejection(*drained, "is drained");
  }
  if (const auto reason = drains::why_hoarding(requester.held, device, parts_.max_tickets_per_host))
    return Rejection({.reason = *reason}, "holds too many units");
  if (!requester.is_newcomer()) return std::nullopt;
  return parts_.newcomers.why_no_more(request.address).transform([](const std::string& reason) {
    return Rejection({.reason = reason}, "is new, and new hosts hold as many units as they may");
  });
}

std::optional<WorkReply> Issuer::issue_unit(Transaction& tx, const ChosenUnit& chosen,
                                            const HostRequest& request, const Requester& requester,
                                            Time now) const {
  const ProjectSettings& settings = chosen.settings;
  DonorName name = DonorName::of(request.donor, request.details.name);
  name.salt = requester.salt.value_or(name.salt);
  auto ticket = Signed<Ticket>::sign({.id = new_ticket_id(tx, now),
                                      .request = request.details.id,
                                      .origin = parts_.self.name,
                                      .unit = chosen.unit,
                                      .host = request.host,
                                      .device = request.details.device,
                                      .donor = request.donor,
                                      .name = requester.is_erased ? kHiddenName : name.alias(),
                                      .team = request.details.team,
                                      .issued_at = now,
                                      .timeout = settings.timeout,
                                      .deadline = settings.deadline,
                                      .inputs = chosen.inputs,
                                      .limits = chosen.limits,
                                      .credit = terms_for(chosen, requester)},
                                     parts_.self.key,
                                     requester.is_erased ? std::nullopt : std::optional(name));
  if (chosen.audit) {
    audit_tables::add_replay(tx, *chosen.audit, *ticket);
  } else if (!trajectories::claim(tx, *ticket)) {
    return std::nullopt;
  }
  if (!requester.salt) donor_names::add(tx, {name});
  parts_.journal.append_issued(tx, ticket);
  if (requester.is_newcomer()) {
    parts_.newcomers.add(*ticket, request.address);
    tx.after_failure([&newcomers = parts_.newcomers, id = ticket->id] { newcomers.remove(id); });
  }
  parts_.scheduler.issue(tx, ticket);
  parts_.signatures.add(ticket.envelope());
  tx.after_commit([ticket] {
    spdlog::info("ticket {}: issued {} to the donor {:.8}", ticket->id, ticket->unit.describe(),
                 ticket->donor.hex());
  });
  return reply_with(ticket.envelope(), settings, chosen.topology);
}

bool Issuer::heard_from_collectors() const {
  const auto directory = parts_.self.directory.current();
  const ServerEntry* self = directory->find(parts_.self.name);
  return self != nullptr && std::ranges::all_of(self->collectors, [&](const std::string& name) {
           const ServerEntry* collector = directory->find(name);
           return collector == nullptr || collector->retired() ||
                  parts_.peers.contact(name).accounted_for;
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
  parts_.scheduler.with([&](Scheduler& locked) { locked.tick(parts_.clock.now()); });
  try {
    std::vector<std::tuple<TicketId, ProjectId>> overdue;
    parts_.database.transact_blocking([&](Transaction& tx) {
      const Time now = parts_.clock.now();
      if (heard_from_collectors()) {
        open_tickets::expire(tx, now);
        overdue = trajectories::release_overdue(tx, now);
        for (const auto& [id, project] : overdue) parts_.scheduler.shortlists().forget(project);
      }
      if (saves) {
        projects::widen_with_time(tx, now);
        parts_.newcomers.remove_timed_out(now);
      }
      parts_.quotas.enforce(tx, now);
      parts_.scheduler.repeat_unconfirmed_reloads(tx, now);
      parts_.scheduler.count_ready(tx, now);
      if (saves) parts_.scheduler.save(tx, now);
    });
    for (const auto& [id, project] : overdue) {
      spdlog::info("ticket {}: timed out; its unit will be issued again", id);
    }
  } catch (const std::exception& failure) {
    spdlog::error("cannot look for overdue units: {}", failure.what());
  }
}

}  // namespace foldpost
