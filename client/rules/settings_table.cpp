#include "client/rules/settings_table.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "client/rules/proxy.hpp"
#include "common/base/quantities.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

using Text = const std::string&;

/// Well over what a server asks of the slowest sender.
constexpr std::int64_t kLeastRate = 8 * kKB;

/// `unit` may follow it.
std::int64_t number(std::string_view text, std::int64_t low, std::int64_t high,
                    std::string_view unit = "") {
  if (text.ends_with(unit)) text.remove_suffix(unit.size());
  const std::int64_t value = parse_integer("it", trimmed(text));
  require_between("it", value, low, high);
  return value;
}

std::int64_t degrees(std::string_view text) {
  if (text.ends_with('C')) text.remove_suffix(1);
  return number(text, 30, 110, "\u00B0");
}

bool is_none(Text text) {
  return std::ranges::contains(split("none never off false unlimited", " "), lower_case(text)) ||
         text.empty();
}

template <class Read>
auto unless_none(Text text, Read read) -> std::optional<decltype(read(text))> {
  if (is_none(text)) return std::nullopt;
  return read(text);
}

template <class T>
T one_of(Text text, const std::vector<std::pair<std::string, T>>& choices) {
  for (const auto& [word, value] : choices) {
    if (word == lower_case(text)) return value;
  }
  throw BadInput("'{}' is none of: {}", printable(text, 40),
                 fmt::join(std::views::keys(choices), ", "));
}

bool flag(Text text) {
  return one_of<bool>(text, {{"true", true},
                             {"false", false},
                             {"yes", true},
                             {"no", false},
                             {"on", true},
                             {"off", false}});
}

std::int64_t rate(Text text) {
  const std::int64_t bytes = parse_rate(text);
  if (bytes < kLeastRate) throw BadInput("it must be at least {}/s", describe_bytes(kLeastRate));
  return bytes;
}

std::string label(Text text) {
  check_label("it", text);
  return text;
}

std::vector<std::string> list(Text text) {
  return is_none(text) ? std::vector<std::string>() : split(text, ",;");
}

/// As running_programs() gives them, from a name, a path, or a list in the file's own form.
std::vector<std::string> program_names(Text text) {
  std::vector<std::string> names;
  for (std::string name : list(lower_case(text))) {
    std::erase_if(name, [](char letter) { return std::string_view("[]\"").contains(letter); });
    name.erase(0, name.find_last_of("/\\") + 1);
    if (name.ends_with(".exe")) name.erase(name.rfind('.'));
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

WeeklyHours hours(Text text) {
  return lower_case(text) == "none" ? WeeklyHours() : WeeklyHours::parse(text);
}

fs::path absolute_path(Text text) {
  if (!text.starts_with('/')) throw BadInput("'{}' must begin with /", printable(text));
  return text;
}

// clang-format off
constexpr auto kSettings = std::to_array<Setting>({
  {.key = "name", .label = "Your name", .scope = Scope::host, .usual = "",
   .help = "The name that the public stats show",
   .read = [](Text text, auto& host, auto&) { host.name = label(text); }},
  {.key = "team", .label = "Team", .scope = Scope::host, .usual = "0",
   .help = "Your team's number",
   .read = [](Text text, auto& host, auto&) { host.team = number(text, 0, kMaxTeam); }},
  {.key = "nickname", .label = "This machine's name", .scope = Scope::host, .usual = "none",
   .help = "What your other machines call this one; staff can see it too",
   .read = [](Text text, auto& host, auto&) { host.nickname = unless_none(text, label); }},
  {.key = "cause", .label = "Preferred cause", .scope = Scope::any_device, .usual = "any",
   .help = "Projects with this cause go first, such as cancer",
   .read = [](Text text, auto&, auto& device) {
     device.cause = lower_case(text) == "any" ? std::nullopt : unless_none(text, label); }},
  {.key = "beta", .label = "Take beta projects", .scope = Scope::any_device, .usual = "false",
   .help = "Also take projects that are still being tried out",
   .read = [](Text text, auto&, auto& device) { device.beta = flag(text); },
   .choices = "true false"},

  {.key = "mode", .label = "Mode", .scope = Scope::any_device, .usual = "run",
   .help = "What resume, finish, pause and hand-back set",
   .read = [](Text text, auto&, auto& device) {
     device.mode = one_of<Mode>(text, {{"run", Mode::run}, {"finish", Mode::finish},
                                       {"pause", Mode::pause}, {"hand-back", Mode::hand_back}}); },
   .choices = "run finish pause hand-back"},
  {.key = "paused_until", .label = "Paused until", .scope = Scope::any_device, .usual = "none",
   .help = "A pause that ends by itself, such as 2026-12-24 18:00",
   .read = [](Text text, auto&, auto& device) {
     device.paused_until = unless_none(text, parse_local_time); },
   .reword = [](Text text) { return is_none(text) ? text : describe(parse_local_time(text)); }},
  {.key = "use", .label = "Use this device", .scope = Scope::one_device, .usual = "auto",
   .help = "Whether to use this device; auto uses the CPU only if there is no GPU",
   .read = [](Text text, auto&, auto& device) {
     device.use = text == "auto" ? std::nullopt : std::optional(flag(text)); },
   .choices = "auto true false"},
  {.key = "hours", .label = "Hours for computing", .scope = Scope::any_device, .usual = "always",
   .help = "When to compute, such as Mon-Fri 18:00-08:00; Sat-Sun",
   .read = [](Text text, auto&, auto& device) { device.hours = hours(text); },
   .reword = [](Text text) { return hours(text).describe(); }},
  {.key = "duty", .label = "Share of the time", .scope = Scope::any_device, .usual = "100",
   .help = "The percentage of the time to compute, from 1 to 100",
   .read = [](Text text, auto&, auto& device) { 
     device.duty = text == "none" ? 100 : number(text, 1, 100, "%"); }},
  {.key = "cpu_threads", .label = "CPU threads", .scope = Scope::any_device, .usual = "all",
   .help = "How many threads a unit on the CPU has",
   .read = [](Text text, auto&, auto& device) {
     device.cpu_threads = text == "all" ? std::nullopt : std::optional(number(text, 1, 1024)); }},
  {.key = "max_temperature", .label = "Highest GPU temperature", .scope = Scope::any_device, .usual = "none",
   .help = "At this many degrees Celsius a GPU rests until it is 5 cooler",
   .read = [](Text text, auto&, auto& device) {
     device.max_temperature = unless_none(text, degrees); }},
  {.key = "priority", .label = "Priority", .scope = Scope::any_device, .usual = "auto",
   .help = "At the lowest, every other program gets the CPU first; auto is that for all but feeding a GPU",
   .read = [](Text text, auto&, auto& device) {
     device.lowest_priority = one_of<std::optional<bool>>(text, {{"auto", std::nullopt}, {"lowest", true}, {"low", true}, {"normal", false}}); },
   .choices = "auto lowest normal"},
  {.key = "pause_on_battery", .label = "Pause on battery", .scope = Scope::any_device, .usual = "true",
   .help = "Pause while the machine runs on its battery",
   .read = [](Text text, auto&, auto& device) { device.pause_on_battery = flag(text); },
   .choices = "true false"},
  {.key = "pause_when_busy", .label = "Pause when the machine is busy", .scope = Scope::any_device, .usual = "never",
   .help = "Pause while other programs use over this percentage of the CPU, such as 25",
   .read = [](Text text, auto&, auto& device) {
     device.pause_when_busy = unless_none(text, [](Text each) { return number(each, 1, 99, "%"); }); }},
  {.key = "pause_for_programs", .label = "Pause for these programs", .scope = Scope::any_device, .usual = "none",
   .help = "Pause while one of these runs, such as blender, Game.exe",
   .read = [](Text text, auto&, auto& device) { device.pause_for_programs = program_names(text); }},
  {.key = "hand_back_after", .label = "Hand back after a pause of", .scope = Scope::any_device, .usual = "4h",
   .help = "A pause this long hands the unit back, for the steps done",
   .read = [](Text text, auto&, auto& device) {
     device.hand_back_after = unless_none(text, parse_duration); }},

  {.key = "upload_rate", .label = "Upload speed limit", .scope = Scope::host, .usual = "none",
   .help = "For all uploads together, such as 500 kB/s or 2 Mbit/s",
   .read = [](Text text, auto& host, auto&) { host.line.upload_rate = unless_none(text, rate); }},
  {.key = "download_rate", .label = "Download speed limit", .scope = Scope::host, .usual = "none",
   .help = "For all downloads together",
   .read = [](Text text, auto& host, auto&) { host.line.download_rate = unless_none(text, rate); }},
  {.key = "data_cap", .label = "Monthly data cap", .scope = Scope::host, .usual = "none",
   .help = "For a month's traffic both ways, such as 20 GB",
   .read = [](Text text, auto& host, auto&) { host.line.data_cap = unless_none(text, parse_bytes); }},
  {.key = "data_cap_day", .label = "First day of the month", .scope = Scope::host, .usual = "1",
   .help = "The day on which that month begins",
   .read = [](Text text, auto& host, auto&) { host.line.data_cap_day = number(text, 1, 31); }},
  {.key = "network_hours", .label = "Hours for the network", .scope = Scope::host, .usual = "always",
   .help = "When to use the network, such as 01:00-07:00",
   .read = [](Text text, auto& host, auto&) { host.line.hours = hours(text); },
   .reword = [](Text text) { return hours(text).describe(); }},
  {.key = "proxy", .label = "Proxy", .scope = Scope::host, .usual = "auto",
   .help = "Such as http://user:password@host:3128, or none; auto follows https_proxy",
   .read = [](Text text, auto& host, auto&) {
     host.line.proxy = text == "auto" ? std::nullopt
                                      : std::optional(unless_none(text, parse_proxy).value_or("")); }},
  {.key = "disk_cap", .label = "Disk cap", .scope = Scope::host, .usual = "20 GB",
   .help = "For all of the client's folder",
   .read = [](Text text, auto& host, auto&) { host.disk_cap = unless_none(text, parse_bytes); }},
  {.key = "keep_free", .label = "Disk to keep free", .scope = Scope::host, .usual = "100 MB",
   .help = "Pause when the disk has less free than this",
   .read = [](Text text, auto& host, auto&) {
     host.keep_free = text == "0" ? 0 : unless_none(text, parse_bytes).value_or(0); }},

  {.key = "sandbox", .label = "Sandbox", .scope = Scope::any_device, .usual = "full",
   .help = "How a unit is confined; no-network leaves your files open to it",
   .read = [](Text text, auto&, auto& device) { device.sandbox.level = parse_confinement(text); },
   .choices = "full no-network off"},
  {.key = "sandbox_read", .label = "Folders that a unit may read", .scope = Scope::any_device, .usual = "none",
   .help = "More folders that a unit may read, for a driver in an unusual place",
   .read = [](Text text, auto&, auto& device) {
     device.sandbox.readable = {std::from_range, list(text) | std::views::transform(absolute_path)}; }},
  {.key = "hang_seconds", .label = "Seconds before a unit counts as hung", .scope = Scope::any_device, .usual = "120",
   .help = "A core silent this long has hung; it has three times as long to start",
   .read = [](Text text, auto&, auto& device) { device.hang_limit = number(text, 2, 86'400) * 1s; }},
  {.key = "stall_seconds", .label = "Seconds before a transfer is dropped", .scope = Scope::host, .usual = "60",
   .help = "How long a transfer may move no byte",
   .read = [](Text text, auto& host, auto&) { host.stall_limit = number(text, 1, 3600) * 1s; }},
  {.key = "page_port", .label = "Port of this page", .scope = Scope::host, .usual = "any",
   .help = "A number, or off for no page; any keeps to one that it has picked",
   .read = [](Text text, auto& host, auto&) {
     host.page_port = unless_none(text, [](Text each) {
       return static_cast<std::uint16_t>(each == "any" ? 0 : number(each, 1, 65'535)); }); }},
});
// clang-format on

}  // namespace

std::span<const Setting> all_settings() {
  return kSettings;
}

const Setting& find_setting(std::string_view key) {
  for (const Setting& setting : kSettings) {
    if (setting.key == key) return setting;
  }
  throw BadInput("there is no setting '{}'; the settings are {}", printable(key, 40),
                 fmt::join(kSettings | std::views::transform(&Setting::key), ", "));
}

void read_setting(const Setting& setting, std::string_view text, ClientSettings& host,
                  DeviceRules& device) {
  try {
    if (text.size() > kMaxSettingBytes) {
      throw BadInput("it has {} bytes, over the limit of {}", text.size(), kMaxSettingBytes);
    }
    setting.read(std::string(trimmed(text)), host, device);
  } catch (const BadInput& cause) {
    throw BadInput("{}: {}", setting.key, cause.what());
  }
}

std::string shown_value(std::string_view key, const std::string& text) {
  return key == "proxy" ? with_password_hidden(text) : text;
}

}  // namespace foldpost
