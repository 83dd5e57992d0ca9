#include "client/fetch/unit_fetcher.hpp"

#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>

#include "common/link/download.hpp"

namespace foldpost {
namespace {

constexpr int kMaxBadDownloads = 3;
constexpr Duration kLeastLead = 15s;
constexpr Duration kLongestLead = 15min;
/// Nothing announces that the disk has room again, or that a month has begun.
constexpr Duration kLookForRoom = 30s;

}  // namespace

UnitFetcher::UnitFetcher(const Parts& parts, const ManagedDevice& device,
                         TicketRequester& requester, Quota& quota,
                         const std::vector<Signed<Ticket>>& unfinished)
    : parts_(parts), device_(device), quota_(quota), requester_(requester) {
  for (const auto& ticket : unfinished) in_hand_.push_back({.ticket = ticket});
  thread_ = std::jthread(std::bind_front(&UnitFetcher::run, this));
}

void UnitFetcher::demand(Demand demand, std::optional<TicketId> running) {
  const std::scoped_lock lock(mutex_);
  if (demand_ == demand && running_ == running) return;
  demand_ = demand;
  running_ = running;
  parts_.changed.raise();
}

std::vector<PendingUnit> UnitFetcher::in_hand() const {
  const std::scoped_lock lock(mutex_);
  return in_hand_;
}

void UnitFetcher::remove(const TicketId& id) {
  const std::scoped_lock lock(mutex_);
  ++units_ended_;
  std::erase_if(in_hand_, [&](const PendingUnit& each) { return each.ticket->id == id; });
  parts_.changed.raise();
}

bool UnitFetcher::holds(const TicketId& id) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(in_hand_,
                             [&](const PendingUnit& each) { return each.ticket->id == id; });
}

std::string UnitFetcher::why_waiting() const {
  const std::scoped_lock lock(mutex_);
  return why_waiting_.empty() ? "getting a unit" : why_waiting_;
}

Duration UnitFetcher::lead() const {
  const std::scoped_lock lock(mutex_);
  return std::min(kLeastLead + ((last_download_ + longest_set_up_) * 3 / 2), kLongestLead);
}

void UnitFetcher::note_set_up(Duration spent) {
  const std::scoped_lock lock(mutex_);
  longest_set_up_ = std::max(longest_set_up_, spent);
}

void UnitFetcher::set_stage(const TicketId& id, PendingUnit::Stage stage, std::string reason) {
  const std::scoped_lock lock(mutex_);
  const auto unit =
      std::ranges::find(in_hand_, id, [](const PendingUnit& each) { return each.ticket->id; });
  if (unit == in_hand_.end()) return;
  unit->stage = stage;
  unit->reason = std::move(reason);
  why_waiting_.clear();
  parts_.changed.raise();
}

void UnitFetcher::explain(std::string reason) {
  const std::scoped_lock lock(mutex_);
  if (reason == why_waiting_) return;
  why_waiting_ = std::move(reason);
  parts_.changed.raise();
}

void UnitFetcher::run(const std::stop_token& stop) {
  Random random = fresh_random();
  for (Backoff trouble; !stop.stop_requested();) {
    const auto seen = parts_.changed.mark();
    const Instant began = parts_.clock.steady();
    try {
      const bool got_somewhere = step(stop);
      trouble.succeed();
      if (got_somewhere) continue;
    } catch (const std::exception& failure) {
      trouble.fail(parts_.clock.steady(), random);
      const Duration wait = trouble.remaining(parts_.clock.steady());
      spdlog::error("{}; trying again in {}", failure.what(), describe(wait));
      explain(printable(failure.what()));
      os::pause_for(wait, stop);
      continue;
    }
    const Instant now = parts_.clock.steady();
    parts_.changed.wait(
        seen,
        std::min({kLookForRoom, until_next_try(parts_.servers.health.waits(), began, now),
                  until_next_try(requester_.idle_waits(), began, now)}),
        stop);
  }
}

bool UnitFetcher::step(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const Demand wanted = demand_;
  auto others = in_hand_;
  std::erase_if(others, [&](const PendingUnit& each) { return each.ticket->id == running_; });
  lock.unlock();
  const auto is_decided = [](const PendingUnit& each) {
    return each.stage != PendingUnit::Stage::needs_inputs;
  };
  if (wanted == Demand::nothing || std::ranges::any_of(others, is_decided)) return false;

  // A server that owes us inputs gets no request for more.
  std::set<std::string> owing;
  for (const PendingUnit& unit : others) {
    if (gather_inputs(*unit.ticket, stop)) return true;
    owing.insert(unit.ticket->origin);
  }
  if (const auto closed = parts_.servers.network.why_closed()) {
    explain(*closed);
    return false;
  }
  if (wanted == Demand::next_unit && !quota_.is_spent()) return take_ticket(owing, stop);
  if (!others.empty()) {
    const std::string& origin = others.front().ticket->origin;
    explain(fmt::format("no inputs from {}: {}", origin,
                        parts_.servers.health.problem(origin).value_or("")));
  }
  return false;
}

bool UnitFetcher::gather_inputs(const Ticket& ticket, const std::stop_token& stop) {
  const bool may_call =
      !parts_.servers.network.why_closed() && parts_.servers.health.may_try(ticket.origin);
  const auto directory = parts_.servers.directory.current();
  const ServerEntry* origin = directory->find(ticket.origin);
  const bool is_gone = origin == nullptr || origin->retired();
  // So that every wake-up does not hash the files that we have.
  if (!may_call && !is_gone && parts_.cache.missing_bytes(ticket) > 0) return false;
  const auto missing = parts_.cache.missing(ticket);
  if (!missing.empty() && is_gone) {
    set_stage(ticket.id, PendingUnit::Stage::hopeless,
              fmt::format("its inputs are on {}, which has left the network", ticket.origin));
    return true;
  }
  if (!missing.empty() && !may_call) return false;
  try {
    if (!missing.empty()) download(ticket, missing, stop);
    set_stage(ticket.id, PendingUnit::Stage::ready);
  } catch (const os::DiskFull&) {
    throw;
  } catch (const std::exception& failure) {
    if (stop.stop_requested() || !holds(ticket.id)) return true;
    if (!is_bad_download(failure) || ++bad_downloads_[ticket.id] < kMaxBadDownloads) {
      parts_.servers.call_failed(ticket.origin, fmt::format("download {}", ticket.unit.describe()),
                                 failure.what(), requested_wait(failure), ticket.id);
      return false;
    }
    set_stage(ticket.id, PendingUnit::Stage::hopeless,
              printable(fmt::format("its inputs cannot be had: {}", failure.what())));
  }
  bad_downloads_.erase(ticket.id);
  return true;
}

void UnitFetcher::download(const Ticket& ticket, const std::vector<FileRef>& files,
                           const std::stop_token& stop) {
  explain(fmt::format("downloading {}", ticket.unit.describe()));
  const Instant began = parts_.clock.steady();
  const Transfers::Entry transfer(parts_.transfers, {.ticket = ticket.id,
                                                     .unit = ticket.unit.describe(),
                                                     .server = ticket.origin,
                                                     .bytes = total_size(files)});
  ServerLink origin = parts_.servers.link_to(ticket.origin, stop);
  for (std::int64_t before = 0; const FileRef& file : files) {
    const auto send = [&](const net::Call& call) {
      if (!call.sink) {
        origin.send(call);
        return;
      }
      std::int64_t reached = before + call.resume_from;
      net::Call watched = call;
      watched.sink = [&](std::string_view bytes) {
        if (!holds(ticket.id)) throw Error("the unit has been given back");
        call.sink(bytes);
        reached += std::ssize(bytes);
        transfer.reach(reached);
        // A line that keeps breaking, but gets further each time, earns no longer waits.
        if (!bad_downloads_.contains(ticket.id)) parts_.servers.health.succeeded(ticket.origin);
      };
      origin.send(watched);
    };
    parts_.cache.fetch(file, send, stop);
    before += file.size;
  }
  parts_.servers.health.succeeded(ticket.origin);
  const std::scoped_lock lock(mutex_);
  last_download_ = parts_.clock.steady() - began;
}

bool UnitFetcher::take_ticket(const std::set<std::string>& owing, const std::stop_token& stop) {
  const std::int64_t news = units_ended_ + parts_.history.receipts() + parts_.settings.generation();
  if (std::exchange(news_seen_, news) != news) requester_.ask_again_soon();
  auto servers = requester_.candidates();
  std::erase_if(servers, [&](const std::string& server) { return owing.contains(server); });
  if (servers.empty()) {
    explain(requester_.why_no_work());
    return false;
  }
  const std::scoped_lock one_at_a_time(parts_.space.asking);
  WorkRequest wishes{.cause = device_.rules().cause,
                     .max_transfer_bytes = parts_.space.transfer_room(),
                     .max_disk_bytes = parts_.space.disk_room(),
                     .traits = device_.traits(),
                     .records_globals = true};
  if (const auto end = quota_.ends_at()) wishes.max_time = *end - parts_.clock.steady();
  if (wishes.max_transfer_bytes) wishes.cached = parts_.cache.largest(WorkRequest::kMaxCached);
  if (auto reason = parts_.space.why_no_room(wishes)) {
    explain(*std::move(reason));
    return false;
  }
  if (!quota_.reserve()) return false;
  std::optional<Signed<Ticket>> ticket;
  const boost::scope::defer_guard settle([&] {
    quota_.end_reservation(ticket.has_value());
    parts_.changed.raise();
  });
  ticket = requester_.fetch(servers, wishes, stop);
  if (ticket) keep(*ticket);
  return ticket.has_value();
}

void UnitFetcher::keep(const Signed<Ticket>& ticket) {
  const boost::scope::defer_guard add([&] {
    const std::scoped_lock lock(mutex_);
    in_hand_.push_back({.ticket = ticket});
  });
  parts_.space.trim();
}

}  // namespace foldpost
