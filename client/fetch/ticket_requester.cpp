#include "client/fetch/ticket_requester.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <ranges>

#include "common/records/names.hpp"
#include "common/records/trust.hpp"

namespace foldpost {
namespace {

/// How long a silent server may keep us from another. Its ticket, if any, waits for our next call.
constexpr Duration kPatienceWithAlternatives = 5s;
constexpr auto kRequestsFolder = "requests";

}  // namespace

TicketRequester::TicketRequester(const Parts& parts, ManagedDevice& managed)
    : parts_(parts),
      managed_(managed),
      device_(managed.info().stable_id),
      grant_(parts.folder.grant()) {
  // Folders from before 0.1.0 have their unanswered requests under the device's index.
  const DeviceInfo& device = managed.info();
  const fs::path requests = parts.folder.path / kRequestsFolder;
  if (fs::exists(requests / device.id) && !fs::exists(requests / device_)) {
    parts.disk.rename(requests / device.id, requests / device_);
  }
  split_ = os::try_read_json<TimeSplit>(split_file()).value_or(TimeSplit());
}

std::vector<std::string> TicketRequester::candidates() {
  const std::scoped_lock lock(split_mutex_);
  auto servers = split_.order(*parts_.servers.directory.current(), random_);
  std::erase_if(servers, [&](const std::string& server) {
    const bool idle = idle_[server].remaining(parts_.clock.steady()) > Duration::zero();
    return idle || !parts_.servers.health.may_try(server);
  });
  return servers;
}

std::optional<Signed<Ticket>> TicketRequester::fetch(const std::vector<std::string>& servers,
                                                     const WorkRequest& wishes,
                                                     const std::stop_token& stop) {
  // Those with only unbudgeted work go to the back of the queue, to be asked for that.
  std::vector<std::string> queue = servers;
  for (std::size_t turn = 0; turn < queue.size() && !stop.stop_requested(); ++turn) {
    const std::string server = queue[turn];
    const bool has_alternatives = turn + 1 < queue.size();
    WorkRequest request = wishes;
    if (has_alternatives && turn < servers.size()) request.budgeted_only = true;
    Answer answer = try_asking(server, request, has_alternatives, stop);
    if (answer.has_unbudgeted) queue.push_back(server);
    if (!answer.ticket) continue;
    const auto& round = turn < servers.size() ? servers : queue;
    const std::scoped_lock lock(split_mutex_);
    split_.note_issue(server, round | std::views::drop(turn + 1) | std::ranges::to<std::vector>());
    return std::move(answer.ticket);
  }
  return std::nullopt;
}

void TicketRequester::note_time(const std::string& server, Duration spent) {
  const std::scoped_lock lock(split_mutex_);
  split_.note_time(*parts_.servers.directory.current(), server, spent);
  if (split_.had.size() < 2) return;
  try {
    parts_.disk.ensure_folder(split_file().parent_path());
    parts_.disk.replace(split_file(), encode(split_));
  } catch (const Error& failure) {
    spdlog::warn("cannot save how the time is split among servers: {}", failure.what());
  }
}

std::string TicketRequester::why_no_work() const {
  std::vector<std::string> reasons;
  for (const auto& [server, wait] : idle_) {
    if (const auto problem = parts_.servers.health.problem(server)) {
      reasons.push_back(fmt::format("{}: {}", server, *problem));
    } else if (idle_reasons_.contains(server)) {
      reasons.push_back(fmt::format("{}: {}", server, idle_reasons_.at(server)));
    }
  }
  if (idle_.empty()) return "the network has no work server";
  return reasons.empty() ? "asking for a unit"
                         : fmt::format("no work from {}", fmt::join(reasons, "; "));
}

TicketRequester::Answer TicketRequester::try_asking(const std::string& server,
                                                    const WorkRequest& request,
                                                    bool has_alternatives,
                                                    const std::stop_token& stop) {
  try {
    return ask(server, request, has_alternatives ? kPatienceWithAlternatives : Duration::max(),
               stop);
  } catch (const os::DiskFull&) {
    throw;
  } catch (const std::exception& failure) {
    if (!stop.stop_requested()) {
      parts_.servers.call_failed(server, fmt::format("get work from {}", server), failure.what(),
                                 requested_wait(failure));
    }
    return {};
  }
}

TicketRequester::Answer TicketRequester::ask(const std::string& server, WorkRequest request,
                                             Duration patience, const std::stop_token& stop) {
  ServerLink link = parts_.servers.link_to(server, stop, patience);
  const auto settings = parts_.settings.current();
  request.id = request_id(server);
  request.grant = grant_;
  request.name = settings->name;
  request.team = settings->team;
  request.device = device_;
  const auto reply = link.post<WorkReply>(route::kTickets, request);
  if (reply.ticket || reply.advice) managed_.note_advice(server, reply.advice);
  if (!reply.ticket) {
    const RetryAfter retry = reply.retry.value_or(RetryAfter{.reason = "it gave no reason"});
    parts_.servers.health.succeeded(server);
    if (request.budgeted_only && reply.has_unbudgeted.value_or(false))
      return {.has_unbudgeted = true};
    idle_[server].fail(parts_.clock.steady(), random_, retry.after);
    idle_reasons_[server] = printable(retry.reason);
    spdlog::info("no work from {}: {}; asking again in {}", server, idle_reasons_[server],
                 describe(idle_[server].remaining(parts_.clock.steady())));
    return {};
  }
  auto ticket = trusted_ticket(*reply.ticket, *link.directory());
  if (ticket->host != parts_.folder.host_key.public_key()) {
    throw BadInput("its ticket is for another host");
  }
  const bool is_new = parts_.units.add(ticket);
  parts_.disk.remove(request_file(server));
  parts_.servers.health.succeeded(server);
  if (!is_new) {
    idle_[server].fail(parts_.clock.steady(), random_);
    return {};
  }
  idle_[server].succeed();
  idle_reasons_.erase(server);
  parts_.units.save_notes(ticket->id, {.purpose = reply.purpose, .taken_at = parts_.clock.now()});
  spdlog::info("{}: ticket {} from {}, for {}", ticket->unit.describe(), ticket->id, server,
               count_of(ticket->unit.steps, "step"));
  return {.ticket = ticket};
}

fs::path TicketRequester::request_file(const std::string& server) const {
  check_identifier("a server's name", server);
  return parts_.folder.path / kRequestsFolder / device_ / (server + ".json");
}

fs::path TicketRequester::split_file() const {
  return parts_.folder.path / "time-split" / (device_ + ".json");
}

RequestId TicketRequester::request_id(const std::string& server) {
  const fs::path file = request_file(server);
  if (const auto saved = os::try_read_json<RequestId>(file)) return *saved;
  const auto id = random_id<RequestId>();
  parts_.disk.ensure_folder(file.parent_path());
  parts_.disk.replace(file, encode(id));
  return id;
}

}  // namespace foldpost
