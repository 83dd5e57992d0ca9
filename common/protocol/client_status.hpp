#pragma once

// What `foldpost-client status --json` prints.

#include "common/records/records.hpp"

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
  /// The stable id of the device that took it.
  std::optional<std::string> device;
  /// What its project is for.
  std::optional<std::string> description;
  std::optional<std::string> cause;
  /// While it runs: by the ticket's terms, at this speed and with the owner's hours.
  std::optional<Duration> time_left;
  std::optional<std::int64_t> expected_points;
  std::optional<std::int64_t> points_per_day;
  /// Once it has a receipt: where the result is now, in words, and any verdict.
  std::optional<std::string> whereabouts;
  std::optional<Outcome> outcome;
  std::optional<Time> returned_at;
  /// While it is held, the hash of the file that names its atoms.
  std::optional<Hash> topology;
};

struct ServerWait {
  std::string server;
  std::string problem;
  Duration retry_in{};
};

enum class DeviceState : std::uint8_t { running, waiting, paused, failed, unused, unknown };
BOOST_DESCRIBE_ENUM(DeviceState, running, waiting, paused, failed, unused)

struct DeviceStatus {
  /// Stable, such as "gpu-1a2b3c4d".
  std::string id;
  /// Such as "cuda:0".
  std::string index;
  std::string name;
  /// Why it is reached that way, or cannot be.
  std::string detail;
  bool usable = true;
  DeviceState state = DeviceState::waiting;
  /// Why it is not running at full speed, or will not go on.
  std::optional<std::string> reason;
  /// The unit that it is running.
  std::optional<TicketId> ticket;
  /// In degrees Celsius.
  std::optional<double> temperature;
  /// What a work server has found of it, such as that it makes errors.
  std::optional<std::string> advice;
};

struct TransferStatus {
  TicketId ticket;
  std::string unit;
  bool upload = false;
  std::string server;
  std::int64_t bytes_done = 0;
  std::int64_t bytes = 0;
};

/// This month's bytes on the wire.
struct DataStatus {
  std::int64_t up = 0;
  std::int64_t down = 0;
  std::int64_t used = 0;
  /// By the month's end, at the rate so far and within the cap.
  std::int64_t projected = 0;
  std::optional<std::int64_t> cap;
  /// The first day of the next month, such as "2027-01-01".
  std::string renews_on;
  /// Set if that rate reaches the cap before then.
  std::optional<std::string> cap_reached_on;
};

/// The bytes in the client's folder.
struct DiskStatus {
  std::int64_t used = 0;
  std::optional<std::int64_t> cap;
};

struct ClientUpdate {
  std::string version;
  /// The network gives this client no more units.
  bool is_required = false;
  /// In words, with where to get it.
  std::string notice;
};

struct ClientStatus {
  std::string name;
  std::int64_t team = 0;
  /// Whether `run` is running.
  bool active = false;
  /// The first of those in use.
  std::optional<std::string> device;
  /// Units in each stage.
  std::int64_t queued = 0;
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  std::int64_t receipts = 0;
  std::int64_t refused = 0;
  /// The sum of the receipts, less those of results that proved invalid.
  std::int64_t points = 0;
  /// Every unit in hand and the latest settled ones, oldest first.
  std::vector<UnitStatus> units;
  std::vector<ServerWait> servers;
  /// These two are empty unless it is active.
  std::vector<DeviceStatus> devices;
  std::vector<TransferStatus> transfers;
  std::optional<DataStatus> data;
  std::optional<DiskStatus> disk;
  /// What holds up the whole client, or needs its owner.
  std::vector<std::string> notices;
  /// By local day, such as "2027-01-01", for the last 30 days that have any.
  std::map<std::string, std::int64_t> points_by_day;
  std::optional<PublicKey> host;
  /// From the network's directory.
  std::optional<std::string> network;
  std::optional<std::string> site_url;
  std::optional<std::string> help_url;
  std::optional<ClientUpdate> update;
};

}  // namespace foldpost
