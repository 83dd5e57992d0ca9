#include "client/device_loop.hpp"

#include <spdlog/spdlog.h>

#include "client/computation.hpp"
#include "common/link/download.hpp"

namespace foldpost {
namespace {

constexpr int kMaxBadDownloads = 3;

}  // namespace

DeviceLoop::DeviceLoop(Host& host, Outbox& outbox, DeviceChoice device,
                       std::vector<Signed<Ticket>> unfinished,
                       std::optional<std::int64_t> new_units)
    : host_(host),
      outbox_(outbox),
      device_(std::move(device)),
      cache_(host.disk, host.folder.path),
      fetcher_(host, device_.device.id),
      unfinished_(std::move(unfinished)),
      new_units_(new_units) {}

void DeviceLoop::run(const std::stop_token& stop) {
  while (!stop.stop_requested() && (!unfinished_.empty() || new_units_ != 0)) {
    os::pause_for(trouble_.remaining(host_.clock.steady()), stop);
    const auto seen = host_.changed.mark();
    const Instant began = host_.clock.steady();
    try {
      if (stop.stop_requested() || step(stop)) continue;
    } catch (const std::exception& failure) {
      trouble_.fail(host_.clock.steady(), random_);
      spdlog::error("{}; trying again in {}", failure.what(),
                    describe(trouble_.remaining(host_.clock.steady())));
      continue;
    }
    const Instant now = host_.clock.steady();
    host_.changed.wait(seen,
                       std::min(until_next_try(host_.servers.waits(), began, now),
                                until_next_try(fetcher_.idle_waits(), began, now)),
                       stop);
  }
}

bool DeviceLoop::step(const std::stop_token& stop) {
  for (const auto& ticket : auto(unfinished_)) {
    if (work_on(ticket, stop)) return true;
  }
  return new_units_ != 0 && take_ticket(stop);
}

bool DeviceLoop::take_ticket(const std::stop_token& stop) {
  // A result of ours has arrived, so its next gen is about to be ready.
  const std::int64_t receipts = outbox_.tally().receipts;
  if (std::exchange(receipts_seen_, receipts) != receipts) fetcher_.ask_again_soon();
  // A server that owes us inputs gets no request for more.
  std::set<std::string> owing;
  for (const auto& ticket : unfinished_) owing.insert(ticket->origin);
  const auto ticket = fetcher_.fetch(owing, stop);
  if (!ticket) return false;
  unfinished_.push_back(*ticket);
  if (new_units_) --*new_units_;
  cache_.trim(unfinished_);
  return true;
}

bool DeviceLoop::work_on(const Signed<Ticket>& ticket, const std::stop_token& stop) {
  try {
    if (!gather_inputs(*ticket, stop)) return false;
  } catch (const BadInput& hopeless) {
    spdlog::error("{}: {}; giving it up", ticket->unit.describe(), hopeless.what());
    send_off(ticket, {.ticket = ticket->id, .failure = printable(hopeless.what())});
    return true;
  }
  if (const auto manifest = compute(host_, *ticket, cache_.paths(*ticket), device_, stop)) {
    send_off(ticket, *manifest);
  }
  return true;
}

bool DeviceLoop::gather_inputs(const Ticket& ticket, const std::stop_token& stop) {
  const auto missing = cache_.missing(ticket);
  if (missing.empty()) return true;
  const auto directory = host_.directory.current();
  if (const ServerEntry* origin = directory->find(ticket.origin);
      origin == nullptr || origin->retired()) {
    throw BadInput("its inputs are on {}, which has left the network", ticket.origin);
  }
  if (!host_.servers.may_try(ticket.origin)) return false;
  try {
    ServerLink origin = host_.link_to(ticket.origin, stop);
    for (const FileRef& file : missing) cache_.fetch(file, origin);
    host_.servers.succeeded(ticket.origin);
    return true;
  } catch (const std::exception& failure) {
    if (stop.stop_requested()) return false;
    if (is_bad_download(failure) && ++bad_downloads_[ticket.id] == kMaxBadDownloads) {
      throw BadInput("its inputs cannot be had: {}", failure.what());
    }
    host_.servers.failed(ticket.origin, fmt::format("download {}", ticket.unit.describe()),
                         failure.what(), requested_wait(failure));
    return false;
  }
}

void DeviceLoop::send_off(const Signed<Ticket>& ticket, const Manifest& manifest) {
  const auto sealed = Signed<Manifest>::sign(manifest, host_.folder.host_key);
  host_.units.finish(sealed);
  if (const FileRef* state = find_file(manifest.files, file_name::kState)) {
    cache_.adopt(host_.units.work_folder(ticket->id) / state->name, state->sha256);
  }
  std::erase_if(unfinished_, [&](const auto& each) { return each->id == manifest.ticket; });
  bad_downloads_.erase(manifest.ticket);
  outbox_.add({.ticket = ticket, .manifest = sealed});
  if (manifest.failure) {
    ++failed_units_;
    trouble_.fail(host_.clock.steady(), random_);
  } else {
    trouble_.succeed();
  }
}

}  // namespace foldpost
