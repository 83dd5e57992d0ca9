#pragma once

// What `foldpost-client status --json` prints.

#include "common/protocol/records.hpp"

namespace foldpost {

enum class Stage : std::uint8_t { queued, running, waiting, credited, refused };
BOOST_DESCRIBE_ENUM(Stage, queued, running, waiting, credited, refused)

struct UnitStatus {
  TicketId ticket;
  std::string origin;
  Unit unit;
  Time issued_at;
  Stage stage = Stage::queued;
  std::int64_t steps_done = 0;
  std::optional<double> ns_per_day;
  /// Who signed its receipt or refusal.
  std::optional<std::string> answered_by;
  std::optional<std::int64_t> points;
  /// Why it was refused, failed, or got no bonus.
  std::optional<std::string> note;
};
FOLDPOST_FIELDS(UnitStatus, ticket, origin, unit, issued_at, stage, steps_done, ns_per_day,
                answered_by, points, note)

struct ServerWait {
  std::string server;
  std::string problem;
  Duration retry_in{};
};
FOLDPOST_FIELDS(ServerWait, server, problem, retry_in)

struct ClientStatus {
  std::string name;
  std::int64_t team = 0;
  /// Whether `run` is running.
  bool active = false;
  std::optional<std::string> device;
  /// Units in each stage.
  std::int64_t queued = 0;
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  std::int64_t receipts = 0;
  std::int64_t refused = 0;
  /// The sum of the receipts.
  std::int64_t points = 0;
  /// Every unit in hand and the latest settled ones, oldest first.
  std::vector<UnitStatus> units;
  std::vector<ServerWait> servers;
};
FOLDPOST_FIELDS(ClientStatus, name, team, active, device, queued, running, waiting, receipts,
                refused, points, units, servers)

}  // namespace foldpost
