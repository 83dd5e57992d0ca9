#include "work_server/validation/check_queue.hpp"

#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMostReadAhead = 32;
/// After this, what was read may no longer be so, and another project may be waiting.
constexpr Duration kReadAheadLasts = 100ms;

}  // namespace

bool CheckQueue::read_ahead(const std::set<ProjectId>& except) {
  const std::int64_t most =
      std::clamp<std::int64_t>(2 * std::exchange(taken_since_read_, 0), 1, kMostReadAhead);
  std::vector<TicketId> left_out = kept_waiting_;
  left_out.append_range(std::views::keys(taken_));
  ahead_.clear();
  database_.query_blocking([&](Transaction& tx) {
    // By its place in its project's queue, and then by how long ago that project had a turn.
    std::vector<std::tuple<std::int64_t, std::int64_t, TicketId>> order;
    std::map<ProjectId, std::int64_t> places;
    for (const auto& [ticket, project] :
         result_queue::next_of_each_project(tx, clock_.now(), most, left_out)) {
      if (!except.contains(project))
        order.emplace_back(places[project]++, last_turn_[project], ticket);
    }
    std::ranges::sort(order);
    auto results = result_queue::unsettled(
        tx, {std::from_range, order | std::views::take(most) | std::views::elements<2>});
    for (auto&& [result, context] : std::views::zip(results, read_check_contexts(tx, results))) {
      result.is_state_only = context.is_state_only;
      ahead_.emplace_back(std::move(result), std::move(context));
    }
  });
  read_at_ = clock_.steady();
  return !ahead_.empty();
}

std::optional<CheckQueue::Item> CheckQueue::take(const std::set<ProjectId>& except) {
  const std::scoped_lock lock(mutex_);
  if (clock_.steady() - read_at_ > kReadAheadLasts || !except.empty()) ahead_.clear();
  while (!ahead_.empty() || read_ahead(except)) {
    Item item = std::move(ahead_.front());
    ahead_.pop_front();
    const Ticket& ticket = *item.result.ticket;
    const Trajectory trajectory(ticket.unit.project, ticket.unit.run, ticket.unit.clone);
    if (std::ranges::contains(std::views::values(taken_), trajectory)) {
      kept_waiting_.push_back(ticket.id);
      continue;
    }
    taken_[ticket.id] = trajectory;
    last_turn_[ticket.unit.project] = ++turns_;
    ++taken_since_read_;
    return item;
  }
  return std::nullopt;
}

bool CheckQueue::release(const TicketId& ticket) {
  const std::scoped_lock lock(mutex_);
  const auto gone = taken_.extract(ticket);
  // What was read of its trajectory is now out of date.
  const auto removed = std::erase_if(ahead_, [&](const Item& item) {
    const Unit& unit = item.result.ticket->unit;
    return gone && gone.mapped() == Trajectory(unit.project, unit.run, unit.clone);
  });
  return !std::exchange(kept_waiting_, {}).empty() || removed > 0;
}

}  // namespace foldpost
