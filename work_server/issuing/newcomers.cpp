#include "work_server/issuing/newcomers.hpp"

#include <ranges>

namespace foldpost {
namespace {

/// Enough for one machine with a few GPUs.
constexpr std::int64_t kTicketsOfAnyAddress = 4;
constexpr Duration kKeepWorkForProvenHostsFor = 1h;

}  // namespace

std::optional<std::string> Newcomers::why_no_more(const std::string& address) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_address_.find(address);
  if (found == by_address_.end() || found->second.silent < limit_) return std::nullopt;
  return fmt::format("new hosts at this address hold {} that they have not begun",
                     count_of(found->second.silent, "ticket"));
}

std::set<ProjectId> Newcomers::projects_closed_to(
    const std::string& address, Time now,
    const std::function<std::int64_t(const ProjectId&)>& count_unfinished) const {
  std::map<ProjectId, std::int64_t> crowded;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = by_address_.find(address);
    if (found == by_address_.end() || found->second.all < kTicketsOfAnyAddress) return {};
    const bool others_want_work =
        proven_host_asked_at_ && now - *proven_host_asked_at_ < kKeepWorkForProvenHostsFor;
    for (const auto& [project, count] : by_project_) {
      if (const auto held = others_want_work ? count.all : count.silent; held >= limit_)
        crowded[project] = held;
    }
  }
  std::set<ProjectId> closed;
  for (const auto& [project, held] : crowded) {
    if (2 * held >= count_unfinished(project)) closed.insert(project);
  }
  return closed;
}

void Newcomers::note_proven_host(Time now) {
  const std::scoped_lock lock(mutex_);
  proven_host_asked_at_ = now;
}

void Newcomers::tally(const Held& held, std::int64_t change) {
  const auto add_to = [&](auto& counts, const auto& key) {
    Count& count = counts[key];
    count.all += change;
    count.silent += held.is_silent ? change : 0;
    if (count.all == 0) counts.erase(key);
  };
  add_to(by_address_, held.address);
  if (held.project) add_to(by_project_, *held.project);
}

void Newcomers::change(const TicketId& ticket, const std::function<void(Held&)>& edit) {
  const auto found = held_.find(ticket);
  if (found == held_.end()) return;
  tally(found->second, -1);
  edit(found->second);
  tally(found->second, 1);
}

void Newcomers::add(const Ticket& ticket, const std::string& address) {
  const std::scoped_lock lock(mutex_);
  const auto [added, is_new] =
      held_.try_emplace(ticket.id, address, ticket.unit.project, ticket.issued_at + ticket.timeout);
  if (is_new) tally(added->second, 1);
}

void Newcomers::note_heartbeat(const TicketId& ticket) {
  const std::scoped_lock lock(mutex_);
  change(ticket, [](Held& held) { held.is_silent = false; });
}

void Newcomers::note_released(const TicketId& ticket) {
  const std::scoped_lock lock(mutex_);
  change(ticket, [](Held& held) { held.project.reset(); });
}

void Newcomers::remove(const TicketId& ticket) {
  const std::scoped_lock lock(mutex_);
  if (const auto removed = held_.extract(ticket)) tally(removed.mapped(), -1);
}

void Newcomers::remove_timed_out(Time now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(held_, [&](const auto& each) {
    if (each.second.until > now) return false;
    tally(each.second, -1);
    return true;
  });
}

std::vector<TicketId> Newcomers::silent() const {
  const std::scoped_lock lock(mutex_);
  std::vector<TicketId> tickets;
  for (const auto& [ticket, held] : held_) {
    if (held.is_silent && held.project) tickets.push_back(ticket);
  }
  return tickets;
}

bool Newcomers::are_hoarding() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::fold_left(
             by_project_ | std::views::values | std::views::transform(&Count::silent), 0L,
             std::plus()) >= limit_;
}

}  // namespace foldpost
