#include "client/supplier.hpp"

#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>

#include "client/room.hpp"
#include "common/link/download.hpp"
#include "common/protocol/matching.hpp"

namespace foldpost {
namespace {

constexpr int kMaxBadDownloads = 3;
constexpr Duration kLeastLead = 15s;
constexpr Duration kLongestLead = 15min;
/// Nothing announces that the disk has room again, or that a month has begun.
constexpr Duration kLookForRoom = 30s;

}  // namespace

Supplier::Supplier(Host& host, const Station& station, Quota& quota,
                   const std::vector<Signed<Ticket>>& unfinished)
    : host_(host), station_(station), quota_(quota), fetcher_(host, station.device()) {
  for (const auto& ticket : unfinished) in_hand_.push_back({.ticket = ticket});
  thread_ = std::jthread(std::bind_front(&Supplier::run, this));
}

void Supplier::demand(Demand demand, std::optional<TicketId> running) {
  const std::scoped_lock lock(mutex_);
  if (demand_ == demand && running_ == running) return;
  demand_ = demand;
  running_ = running;
  host_.changed.raise();
}

std::vector<Supply> Supplier::in_hand() const {
  const std::scoped_lock lock(mutex_);
  return in_hand_;
}

void Supplier::remove(const TicketId& id) {
  const std::scoped_lock lock(mutex_);
  ++units_ended_;
  std::erase_if(in_hand_, [&](const Supply& each) { return each.ticket->id == id; });
  host_.changed.raise();
}

bool Supplier::holds(const TicketId& id) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(in_hand_, [&](const Supply& each) { return each.ticket->id == id; });
}

std::string Supplier::why_waiting() const {
  const std::scoped_lock lock(mutex_);
  return why_waiting_.empty() ? "getting a unit" : why_waiting_;
}

Duration Supplier::lead() const {
  const std::scoped_lock lock(mutex_);
  return std::min(kLeastLead + ((last_download_ + longest_set_up_) * 3 / 2), kLongestLead);
}

void Supplier::note_set_up(Duration spent) {
  const std::scoped_lock lock(mutex_);
  longest_set_up_ = std::max(longest_set_up_, spent);
}

void Supplier::set_stage(const TicketId& id, Supply::Stage stage, std::string reason) {
  const std::scoped_lock lock(mutex_);
  const auto unit =
      std::ranges::find(in_hand_, id, [](const Supply& each) { return each.ticket->id; });
  if (unit == in_hand_.end()) return;
  unit->stage = stage;
  unit->reason = std::move(reason);
  why_waiting_.clear();
  host_.changed.raise();
}

void Supplier::explain(std::string reason) {
  const std::scoped_lock lock(mutex_);
  if (reason == why_waiting_) return;
  why_waiting_ = std::move(reason);
  host_.changed.raise();
}

void Supplier::run(const std::stop_token& stop) {
  Random random = fresh_random();
  for (Backoff trouble; !stop.stop_requested();) {
    const auto seen = host_.changed.mark();
    const Instant began = host_.clock.steady();
    try {
      const bool got_somewhere = step(stop);
      trouble.succeed();
      if (got_somewhere) continue;
    } catch (const std::exception& failure) {
      trouble.fail(host_.clock.steady(), random);
      const Duration wait = trouble.remaining(host_.clock.steady());
      spdlog::error("{}; trying again in {}", failure.what(), describe(wait));
      explain(printable(failure.what()));
      os::pause_for(wait, stop);
      continue;
    }
    const Instant now = host_.clock.steady();
    host_.changed.wait(seen,
                       std::min({kLookForRoom, until_next_try(host_.servers.waits(), began, now),
                                 until_next_try(fetcher_.idle_waits(), began, now)}),
                       stop);
  }
}

bool Supplier::step(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const Demand wanted = demand_;
  auto others = in_hand_;
  std::erase_if(others, [&](const Supply& each) { return each.ticket->id == running_; });
  lock.unlock();
  const auto is_decided = [](const Supply& each) {
    return each.stage != Supply::Stage::needs_inputs;
  };
  if (wanted == Demand::nothing || std::ranges::any_of(others, is_decided)) return false;

  // A server that owes us inputs gets no request for more.
  std::set<std::string> owing;
  for (const Supply& unit : others) {
    if (gather_inputs(*unit.ticket, stop)) return true;
    owing.insert(unit.ticket->origin);
  }
  if (const auto closed = host_.line.why_closed()) {
    explain(*closed);
    return false;
  }
  if (wanted == Demand::next_unit && !quota_.is_spent()) return take_ticket(owing, stop);
  if (!others.empty()) {
    const std::string& origin = others.front().ticket->origin;
    explain(
        fmt::format("no inputs from {}: {}", origin, host_.servers.problem(origin).value_or("")));
  }
  return false;
}

bool Supplier::gather_inputs(const Ticket& ticket, const std::stop_token& stop) {
  const bool may_call = !host_.line.why_closed() && host_.servers.may_try(ticket.origin);
  const auto directory = host_.directory.current();
  const ServerEntry* origin = directory->find(ticket.origin);
  const bool is_gone = origin == nullptr || origin->retired();
  // So that every wake-up does not hash the files that we have.
  if (!may_call && !is_gone && host_.cache.missing_bytes(ticket) > 0) return false;
  const auto missing = host_.cache.missing(ticket);
  if (!missing.empty() && is_gone) {
    set_stage(ticket.id, Supply::Stage::hopeless,
              fmt::format("its inputs are on {}, which has left the network", ticket.origin));
    return true;
  }
  if (!missing.empty() && !may_call) return false;
  try {
    if (!missing.empty()) download(ticket, missing, stop);
    set_stage(ticket.id, Supply::Stage::ready);
  } catch (const os::DiskFull&) {
    throw;
  } catch (const std::exception& failure) {
    if (stop.stop_requested() || !holds(ticket.id)) return true;
    if (!is_bad_download(failure) || ++bad_downloads_[ticket.id] < kMaxBadDownloads) {
      host_.call_failed(ticket.origin, fmt::format("download {}", ticket.unit.describe()),
                        failure.what(), requested_wait(failure), ticket.id);
      return false;
    }
    set_stage(ticket.id, Supply::Stage::hopeless,
              printable(fmt::format("its inputs cannot be had: {}", failure.what())));
  }
  bad_downloads_.erase(ticket.id);
  return true;
}

void Supplier::download(const Ticket& ticket, const std::vector<FileRef>& files,
                        const std::stop_token& stop) {
  explain(fmt::format("downloading {}", ticket.unit.describe()));
  const Instant began = host_.clock.steady();
  const Transfers::Entry transfer(host_.transfers, {.ticket = ticket.id,
                                                    .unit = ticket.unit.describe(),
                                                    .server = ticket.origin,
                                                    .bytes = total_size(files)});
  ServerLink origin = host_.link_to(ticket.origin, stop);
  for (std::int64_t before = 0; const FileRef& file : files) {
    const auto send = [&](const net::Call& call) {
      std::int64_t reached = before + call.resume_from;
      net::Call watched = call;
      watched.sink = [&](std::string_view bytes) {
        if (!holds(ticket.id)) throw Error("the unit has been given back");
        call.sink(bytes);
        reached += std::ssize(bytes);
        transfer.reach(reached);
        // A line that keeps breaking, but gets further each time, earns no longer waits.
        if (!bad_downloads_.contains(ticket.id)) host_.servers.succeeded(ticket.origin);
      };
      origin.send(watched);
    };
    host_.cache.fetch(file, send, stop);
    before += file.size;
  }
  host_.servers.succeeded(ticket.origin);
  const std::scoped_lock lock(mutex_);
  last_download_ = host_.clock.steady() - began;
}

bool Supplier::take_ticket(const std::set<std::string>& owing, const std::stop_token& stop) {
  const std::int64_t news = units_ended_ + host_.history.receipts() + host_.settings.generation();
  if (std::exchange(news_seen_, news) != news) fetcher_.ask_again_soon();
  auto servers = fetcher_.candidates();
  std::erase_if(servers, [&](const std::string& server) { return owing.contains(server); });
  if (servers.empty()) {
    explain(fetcher_.why_no_work());
    return false;
  }
  const std::scoped_lock one_at_a_time(host_.asking);
  WorkRequest wishes{.cause = station_.rules().cause,
                     .max_transfer_bytes = transfer_room(host_),
                     .max_disk_bytes = disk_room(host_),
                     .traits = station_.traits(),
                     .records_globals = true};
  if (wishes.max_transfer_bytes) wishes.cached = host_.cache.largest(WorkRequest::kMaxCached);
  if (auto reason = why_no_room(host_, wishes)) {
    explain(*std::move(reason));
    return false;
  }
  if (!quota_.reserve()) return false;
  std::optional<Signed<Ticket>> ticket;
  const boost::scope::defer_guard settle([&] {
    quota_.end_reservation(ticket.has_value());
    host_.changed.raise();
  });
  ticket = fetcher_.fetch(servers, wishes, stop);
  if (ticket) keep(*ticket, wishes);
  return ticket.has_value();
}

void Supplier::keep(const Signed<Ticket>& ticket, const WorkRequest& wishes) {
  Supply unit{.ticket = ticket};
  const boost::scope::defer_guard add([&] {
    const std::scoped_lock lock(mutex_);
    in_hand_.push_back(unit);
  });
  // A server of an earlier release ignores the caps and the traits.
  const UnitNeeds needs = unit_needs(host_.cache.missing_bytes(*ticket), ticket->limits);
  auto reason = why_too_large(needs, wishes);
  if (!can_compute(station_.traits(), ticket->unit.precision)) {
    reason = fmt::format("its units need {} precision", printable(ticket->unit.precision, 40));
  }
  if (reason) {
    unit.stage = Supply::Stage::unsuitable;
    fetcher_.shun(ticket->origin, *reason);
  } else {
    host_.cache.trim(disk_room(host_));
  }
}

}  // namespace foldpost
