#pragma once

// What the rest of the machine is doing, from /sys and /proc.

#include <optional>
#include <set>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

/// Whether a battery or a UPS powers the machine. A mouse's battery does not count.
bool is_on_battery(const fs::path& supplies = "/sys/class/power_supply");

/// The names of the running programs, in lower case, with and without any ".exe".
std::set<std::string> running_programs();

/// How much of the processors' time goes to programs other than this one and its children.
class LoadMeter {
 public:
  /// In percent, since the last call. The first gives none.
  double read();

 private:
  struct Ticks {
    std::int64_t all = 0;
    std::int64_t others = 0;
  };

  std::optional<Ticks> last_;
};

}  // namespace foldpost
