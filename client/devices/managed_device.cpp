#include "client/devices/managed_device.hpp"

#include <spdlog/spdlog.h>

#include "common/os/processors.hpp"
#include "common/program/command_line.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxKernelCacheBytes = 256 * kMiB;

}  // namespace

bool is_in_use(const DeviceChoice& choice, const DeviceRules& rules) {
  return choice.usable && rules.use.value_or(choice.by_default);
}

DeviceStatus status_of(const DeviceChoice& choice) {
  return {.id = choice.device.stable_id,
          .index = choice.device.id,
          .name = choice.device.name,
          .detail = choice.reason,
          .usable = choice.usable};
}

ManagedDevice::ManagedDevice(const Parts& parts, DeviceChoice choice, bool asked_for,
                             std::int64_t gpus)
    : parts_(parts),
      choice_(std::move(choice)),
      platforms_{choice_.device},
      asked_for_(asked_for),
      gpus_(gpus),
      activity_{.status = status_of(choice_)} {
  platforms_.append_range(choice_.fallbacks);
  if (!choice_.usable)
    spdlog::warn("cannot use {} ({}): {}", info().id, info().name, choice_.reason);
}

void ManagedDevice::use_platform(std::size_t index, const std::string& why,
                                 std::optional<Hash> kind) {
  const std::scoped_lock lock(mutex_);
  platform_ = index;
  kind_ = kind;
  activity_.status.index = info().id;
  activity_.status.detail = index == 0 ? choice_.reason : why;
}

std::optional<Hash> ManagedDevice::kind() const {
  const std::scoped_lock lock(mutex_);
  return kind_;
}

DeviceRules ManagedDevice::rules() const {
  return parts_.settings.current()->rules_for(info().stable_id);
}

bool ManagedDevice::in_use() const {
  return asked_for_ || is_in_use(choice_, rules());
}

DeviceTraits ManagedDevice::traits() const {
  const DeviceInfo& card = info();
  DeviceTraits traits{.platform = card.id.substr(0, card.id.find(':')),
                      .memory_bytes = card.memory_bytes};
  if (card.single_only.value_or(false)) traits.precisions = {"single"};
  if (rules().beta) traits.beta = true;
  traits.records_series = true;
  traits.replays = true;
  traits.kind = kind();
  traits.version = foldpost_version();
  if (!trimmed(card.name).empty()) traits.model = trimmed(printable(card.name, kMaxLabelBytes / 2));
  traits.nickname = parts_.settings.current()->nickname;
  return traits;
}

fs::path ManagedDevice::kernel_cache() const {
  return parts_.folder.path / "kernels" / info().stable_id;
}

CoreSetup ManagedDevice::core_setup() const {
  const DeviceRules own = rules();
  CoreSetup setup = usual_setup(info());
  setup.sandbox = own.sandbox;
  setup.kernel_cache = kernel_cache();
  setup.lowest_priority = own.lowest_priority.value_or(setup.lowest_priority);
  if (!setup.threads) setup.threads = own.cpu_threads;
  if (!setup.threads && gpus_ > 0) {
    setup.threads = std::max<std::int64_t>(os::usable_processors() - gpus_, 1);
  }
  return setup;
}

CoreHooks ManagedDevice::core_hooks(const std::stop_token& stop) const {
  return {.stop = stop, .setup = core_setup(), .hang_limit = rules().hang_limit};
}

fs::path ManagedDevice::tuning_file(const Ticket& ticket) const {
  return kernel_cache() /
         fmt::format("tuning-{:.16}.json",
                     sha256(fmt::format("{} {} {}", info().address,
                                        require_file(ticket.inputs, file_name::kSystem).sha256,
                                        ticket.unit.precision))
                         .hex());
}

bool ManagedDevice::is_kernel_cache_full() const {
  return os::space_used(kernel_cache()) > kMaxKernelCacheBytes;
}

void ManagedDevice::prepare_kernel_cache(bool afresh) const {
  if (afresh || is_kernel_cache_full()) fs::remove_all(kernel_cache());
  fs::create_directories(kernel_cache());
}

bool ManagedDevice::review(const MachineState& machine) {
  const std::scoped_lock lock(mutex_);
  const bool used = in_use();
  Order next =
      owner_rules_.decide(rules(), machine, to_local(parts_.clock.now()), parts_.clock.steady());
  if (!used) next = {.action = Action::hand_back, .reason = "not in use"};
  const bool is_new = used && !was_in_use_;
  if (is_new) spdlog::info("computing on {} ({}): {}", info().id, info().name, choice_.reason);
  const bool is_news = is_new ? !next.reason.empty() : was_in_use_ && next.reason != order_.reason;
  if (is_news) {
    const bool says_paused = next.computes() || next.reason.contains("paused");
    spdlog::info("{}: {}{}", info().id,
                 says_paused ? "" : "paused: ", next.reason.empty() ? "going on" : next.reason);
  }
  was_in_use_ = used;
  return std::exchange(order_, next) != next;
}

Order ManagedDevice::order() const {
  const std::scoped_lock lock(mutex_);
  return order_;
}

void ManagedDevice::show(DeviceState state, std::string reason) {
  const std::scoped_lock lock(mutex_);
  activity_.running.reset();
  activity_.status.ticket.reset();
  activity_.status.temperature.reset();
  activity_.status.state = state;
  activity_.status.reason = std::move(reason);
}

void ManagedDevice::show(const RunningUnit& unit, std::optional<std::string> remark) {
  const std::scoped_lock lock(mutex_);
  const bool is_new = !activity_.running;
  activity_.running = unit;
  activity_.status.state = DeviceState::running;
  activity_.status.reason = std::move(remark);
  activity_.status.ticket = unit.ticket;
  activity_.status.temperature = unit.progress.temperature;
  if (is_new) parts_.changed.raise();
}

void ManagedDevice::note_advice(const std::string& server,
                                const std::optional<std::string>& advice) {
  const std::scoped_lock lock(mutex_);
  const std::string earlier = advice_[server];
  advice_[server] = printable(advice.value_or(""));
  if (advice && advice_[server] != earlier)
    spdlog::warn("{}: {} says that {}", info().id, server, advice_[server]);
  std::erase_if(advice_, [](const auto& each) { return each.second.empty(); });
  activity_.status.advice = advice_.empty() ? std::nullopt : std::optional(advice_.begin()->second);
}

DeviceActivity ManagedDevice::activity() const {
  const std::scoped_lock lock(mutex_);
  return activity_;
}

}  // namespace foldpost
