#include "client/rules/sensors.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <sstream>

namespace foldpost {
namespace {

std::vector<fs::path> processes() {
  auto all = os::entries_of("/proc");
  std::erase_if(all,
                [](const fs::path& each) { return std::isdigit(each.filename().c_str()[0]) == 0; });
  return all;
}

/// Ours and our children's, living and dead.
std::int64_t own_ticks() {
  // Counted from the field after the name.
  constexpr std::size_t kParent = 1;
  constexpr std::size_t kFirstTime = 11;
  constexpr std::size_t kLastTime = 14;
  const std::string self = std::to_string(::getpid());
  std::int64_t ticks = 0;
  for (const fs::path& process : processes()) {
    const std::string line = os::read_system_file(process / "stat");
    const auto fields = split(std::string_view(line).substr(line.rfind(')') + 1), " ");
    if (fields.size() <= kLastTime || (process.filename() != self && fields[kParent] != self))
      continue;
    for (auto field = kFirstTime; field <= kLastTime; ++field) ticks += std::stoll(fields[field]);
  }
  return ticks;
}

}  // namespace

bool is_on_battery(const fs::path& supplies) {
  bool discharging = false;
  for (const fs::path& supply : os::entries_of(supplies)) {
    const auto fact = [&](const char* name) { return os::read_system_file(supply / name); };
    if (fact("scope") == "Device") continue;
    const std::string type = fact("type");
    // A laptop on the mains may draw on its battery too.
    if (type != "Battery" && type != "UPS" && fact("online") == "1") return false;
    discharging = discharging || fact("status") == "Discharging";
  }
  return discharging;
}

std::set<std::string> running_programs() {
  std::set<std::string> names;
  for (const fs::path& process : processes()) {
    // The kernel's name for it is cut at 15 bytes, and Wine's paths have backslashes.
    std::string command = os::read_system_file(process / "cmdline");
    if (command.empty()) continue;
    command = command.substr(0, command.find('\0'));
    for (const std::string& name : {lower_case(command.substr(command.find_last_of("/\\") + 1)),
                                    lower_case(os::read_system_file(process / "comm"))}) {
      names.insert(name);
      if (name.ends_with(".exe")) names.insert(name.substr(0, name.rfind('.')));
    }
  }
  return names;
}

double LoadMeter::read() {
  // user, nice, system, idle, iowait, irq, softirq
  std::array<std::int64_t, 7> times{};
  std::istringstream totals(os::read_system_file("/proc/stat"));
  totals.ignore(3);
  for (std::int64_t& each : times) totals >> each;
  const std::int64_t all = std::reduce(times.begin(), times.end());
  const Ticks now{.all = all, .others = all - times[3] - times[4] - own_ticks()};
  const auto before = std::exchange(last_, now);
  if (!before || now.all <= before->all) return 0;
  return std::clamp(100.0 * static_cast<double>(now.others - before->others) /
                        static_cast<double>(now.all - before->all),
                    0.0, 100.0);
}

}  // namespace foldpost
