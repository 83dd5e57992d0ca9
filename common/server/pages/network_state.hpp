#pragma once

// What is wrong with a network, in words that anyone may read: they name servers, and no address,
// path, version or amount of room. No I/O.

#include "common/protocol/staff_messages.hpp"

namespace foldpost::web {

/// The worst is first.
enum class Ailment : std::uint8_t {
  down,
  no_database,
  full,
  retired,
  no_collector,
  one_copy,
  damaged_file,
  stuck_checks,
  behind,
  drained,
  clock,
  held_project,
  old_backup,
  unsealed,
  other
};

struct Problem {
  Ailment ailment = Ailment::other;
  /// A server's or a project's name.
  std::string subject;

  auto operator<=>(const Problem&) const = default;

  [[nodiscard]] std::string describe() const;
  /// A heading's anchor in docs/staff/runbooks.md.
  [[nodiscard]] std::string runbook() const;
  /// Results cannot be returned as usual, or are at risk.
  [[nodiscard]] bool is_urgent() const { return ailment <= Ailment::stuck_checks; }
};

/// Whether it takes results and, if it is a work server, issues units.
bool is_in_service(const NetworkMember& server, Time now);

/// `network` has the server that is asked first, whose stats are from `stats_as_of`.
std::set<Problem> find_problems(const std::vector<NetworkMember>& network,
                                std::optional<Time> stats_as_of, Time now);
std::vector<std::string> notices_for(const std::vector<NetworkMember>& network,
                                     std::optional<Time> stats_as_of, Time now);

}  // namespace foldpost::web
