#include "client/network/metered_network.hpp"

#include <spdlog/spdlog.h>

#include "common/base/quantities.hpp"
#include "common/os/event.hpp"

namespace foldpost {
namespace {

/// What a crash can leave uncounted.
constexpr std::int64_t kMostUnsaved = 100 * kKB;
constexpr Duration kLongestUnsaved = 1min;
/// Headers take this much of a limit, which is on the wire.
constexpr std::int64_t kHeadersPercent = 4;

}  // namespace

MeteredNetwork::MeteredNetwork(os::Disk& disk, const os::Clock& clock, fs::path client_folder,
                               const NetworkRules& rules)
    : disk_(disk),
      clock_(clock),
      folder_(std::move(client_folder)),
      use_(DataUse::read(folder_)),
      saved_at_(clock.steady()) {
  update(rules);
}

MeteredNetwork::~MeteredNetwork() {
  if (unsaved_ > 0 && fs::exists(folder_)) save(use_);
}

bool MeteredNetwork::update(const NetworkRules& rules) {
  std::unique_lock lock(mutex_);
  rules_ = rules;
  today_ = to_local(clock_.now());
  month_ = use_.month(rules_, today_);
  const Instant now = clock_.steady();
  const bool save_due =
      unsaved_ >= kMostUnsaved || (unsaved_ > 0 && now - saved_at_ >= kLongestUnsaved);
  if (save_due) {
    const DataUse copy = use_;
    unsaved_ = 0;
    saved_at_ = now;
    lock.unlock();
    save(copy);
  } else {
    lock.unlock();
  }

  const auto closed = why_closed();
  if (std::exchange(closed_, closed) == closed) return false;
  spdlog::info("{}", closed ? "no traffic: " + *closed : "the network may be used again");
  return true;
}

void MeteredNetwork::save(const DataUse& use) {
  try {
    disk_.replace(folder_ / DataUse::kFile, encode(use));
  } catch (const std::exception& failure) {
    // A full disk must not stop the deliveries that would empty it.
    spdlog::error("{}", failure.what());
  }
}

std::optional<std::string> MeteredNetwork::why_closed() const {
  const std::scoped_lock lock(mutex_);
  if (rules_.is_in_doubt) return "client.toml has a mistake";
  if (rules_.data_cap && month_.used >= *rules_.data_cap) {
    return fmt::format("the data cap of {} is used up until {}", describe_bytes(*rules_.data_cap),
                       month_.renews_on);
  }
  if (rules_.hours.includes(today_)) return std::nullopt;
  return "outside the network hours, until " + rules_.hours.next_opening(today_);
}

DataStatus MeteredNetwork::month() const {
  const std::scoped_lock lock(mutex_);
  return month_;
}

net::ClientOptions MeteredNetwork::options(Duration stall_limit) {
  const std::scoped_lock lock(mutex_);
  return {.stall_limit = stall_limit, .proxy = rules_.proxy, .line = this};
}

std::optional<std::int64_t> MeteredNetwork::rate_limit(net::Direction direction) const {
  const std::scoped_lock lock(mutex_);
  return direction == net::Direction::up ? rules_.upload_rate : rules_.download_rate;
}

void MeteredNetwork::require_open() const {
  if (const auto reason = why_closed()) throw Error("{}", *reason);
}

void MeteredNetwork::pace(net::Direction direction, std::int64_t bytes,
                          const std::stop_token& stop) {
  const auto rate = rate_limit(direction);
  if (!rate) return;
  std::unique_lock lock(mutex_);
  const Duration wait = limiters_.at(std::to_underlying(direction))
                            .book(bytes + (bytes * kHeadersPercent / 100), *rate, clock_.steady());
  lock.unlock();
  if (wait > Duration::zero()) os::pause_for(wait, stop);
}

void MeteredNetwork::count(std::int64_t up, std::int64_t down) {
  if (up + down == 0) return;
  const std::scoped_lock lock(mutex_);
  use_.add(today_, {.up = up, .down = down});
  month_.up += up;
  month_.down += down;
  month_.used += up + down;
  unsaved_ += up + down;
}

}  // namespace foldpost
