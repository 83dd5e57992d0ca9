#pragma once

#include <map>

#include "client/rules/settings.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

struct Traffic {
  std::int64_t up = 0;
  std::int64_t down = 0;
};

/// traffic.json: bytes on the wire, by local day. Whichever day a month begins on, it can be
/// summed.
struct DataUse {
  static constexpr auto kFile = "traffic.json";

  /// By "2026-12-24".
  std::map<std::string, Traffic> days;

  /// Empty if there is none, or if it is damaged, which is logged.
  static DataUse read(const fs::path& client_folder);

  void add(LocalTime now, const Traffic& traffic);
  [[nodiscard]] DataStatus month(const NetworkRules& rules, LocalTime now) const;
};

}  // namespace foldpost
