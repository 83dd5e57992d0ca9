#include "client/fetcher.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <ranges>

#include "common/protocol/names.hpp"
#include "common/protocol/trust.hpp"

namespace foldpost {
namespace {

/// How long a silent server may keep us from another. Its ticket, if any, waits for our next call.
constexpr Duration kPatienceWithAlternatives = 5s;
constexpr auto kRequestsFolder = "requests";

}  // namespace

Fetcher::Fetcher(Host& host, const DeviceInfo& device)
    : host_(host),
      device_(device.stable_id),
      grant_(Signed<HostGrant>::sign({.host = host.folder.host_key.public_key()},
                                     donor_key(host.folder.passkey))
                 .envelope()) {
  // An earlier release filed its unanswered requests by the device's index.
  const fs::path requests = host.folder.path / kRequestsFolder;
  if (fs::exists(requests / device.id) && !fs::exists(requests / device_)) {
    host.disk.rename(requests / device.id, requests / device_);
  }
  try {
    if (fs::exists(split_file())) split_ = os::read_json<TimeSplit>(split_file());
  } catch (const BadInput& damage) {
    spdlog::warn("{}", damage.what());
  }
}

std::vector<std::string> Fetcher::candidates() {
  const std::scoped_lock lock(split_mutex_);
  auto servers = split_.order(*host_.directory.current(), random_);
  std::erase_if(servers, [&](const std::string& server) {
    const bool idle = idle_[server].remaining(host_.clock.steady()) > Duration::zero();
    const auto shun = shunned_.find(server);
    const bool is_shunned = shun != shunned_.end() && host_.clock.steady() < shun->second.until &&
                            shun->second.settings_generation == host_.settings.generation();
    return idle || is_shunned || !host_.servers.may_try(server);
  });
  return servers;
}

std::optional<Signed<Ticket>> Fetcher::fetch(const std::vector<std::string>& servers,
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

void Fetcher::note_time(const std::string& server, Duration spent) {
  const std::scoped_lock lock(split_mutex_);
  split_.note_time(*host_.directory.current(), server, spent);
  if (split_.had.size() < 2) return;
  try {
    host_.disk.ensure_folder(split_file().parent_path());
    host_.disk.replace(split_file(), encode(split_));
  } catch (const Error& failure) {
    spdlog::warn("cannot save how the time is split among servers: {}", failure.what());
  }
}

void Fetcher::shun(const std::string& server, const std::string& reason) {
  shunned_[server] = {.until = host_.clock.steady() + 1h,
                      .settings_generation = host_.settings.generation()};
  idle_reasons_[server] = reason;
}

std::string Fetcher::why_no_work() const {
  std::vector<std::string> reasons;
  for (const auto& [server, wait] : idle_) {
    if (const auto problem = host_.servers.problem(server)) {
      reasons.push_back(fmt::format("{}: {}", server, *problem));
    } else if (idle_reasons_.contains(server)) {
      reasons.push_back(fmt::format("{}: {}", server, idle_reasons_.at(server)));
    }
  }
  if (idle_.empty()) return "the network has no work server";
  return reasons.empty() ? "asking for a unit"
                         : fmt::format("no work from {}", fmt::join(reasons, "; "));
}

Fetcher::Answer Fetcher::try_asking(const std::string& server, const WorkRequest& request,
                                    bool has_alternatives, const std::stop_token& stop) {
  try {
    return ask(server, request, has_alternatives ? kPatienceWithAlternatives : Duration::max(),
               stop);
  } catch (const os::DiskFull&) {
    throw;
  } catch (const std::exception& failure) {
    if (!stop.stop_requested()) {
      host_.call_failed(server, fmt::format("get work from {}", server), failure.what(),
                        requested_wait(failure));
    }
    return {};
  }
}

Fetcher::Answer Fetcher::ask(const std::string& server, WorkRequest request, Duration patience,
                             const std::stop_token& stop) {
  ServerLink link = host_.link_to(server, stop, patience);
  const auto settings = host_.settings.current();
  request.id = request_id(server);
  request.grant = grant_;
  request.name = settings->name;
  request.team = settings->team;
  request.device = device_;
  const auto reply = link.post<WorkReply>(route::kTickets, request);
  if (!reply.ticket) {
    const RetryAfter retry = reply.retry.value_or(RetryAfter{.reason = "it gave no reason"});
    host_.servers.succeeded(server);
    if (request.budgeted_only && reply.has_unbudgeted.value_or(false))
      return {.has_unbudgeted = true};
    idle_[server].fail(host_.clock.steady(), random_, retry.after);
    idle_reasons_[server] = printable(retry.reason);
    spdlog::info("no work from {}: {}; asking again in {}", server, idle_reasons_[server],
                 describe(idle_[server].remaining(host_.clock.steady())));
    return {};
  }
  auto ticket = trusted_ticket(*reply.ticket, *link.directory());
  if (ticket->host != host_.folder.host_key.public_key()) {
    throw BadInput("its ticket is for another host");
  }
  const bool is_new = host_.units.add(ticket);
  host_.disk.remove(request_file(server));
  host_.servers.succeeded(server);
  if (!is_new) {
    idle_[server].fail(host_.clock.steady(), random_);
    return {};
  }
  idle_[server].succeed();
  idle_reasons_.erase(server);
  host_.units.save_notes(ticket->id, {.purpose = reply.purpose, .taken_at = host_.clock.now()});
  spdlog::info("{}: ticket {} from {}, for {}", ticket->unit.describe(), ticket->id, server,
               count_of(ticket->unit.steps, "step"));
  return {.ticket = ticket};
}

fs::path Fetcher::request_file(const std::string& server) const {
  check_identifier("a server's name", server);
  return host_.folder.path / kRequestsFolder / device_ / (server + ".json");
}

fs::path Fetcher::split_file() const {
  return host_.folder.path / "time-split" / (device_ + ".json");
}

RequestId Fetcher::request_id(const std::string& server) {
  const fs::path file = request_file(server);
  try {
    if (fs::exists(file)) return os::read_json<RequestId>(file);
  } catch (const BadInput& damage) {
    spdlog::warn("{}", damage.what());
  }
  const auto id = random_id<RequestId>();
  host_.disk.ensure_folder(file.parent_path());
  host_.disk.replace(file, encode(id));
  return id;
}

}  // namespace foldpost
